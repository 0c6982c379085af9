package scenario

import (
	"slices"
	"strings"
	"unicode"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// originKeys are the ways to say where an image comes from. It has exactly one.
var originKeys = []string{"image", "archive", "layout", "root", "host"}

func (i *Image) keys() []key {
	return []key{
		imageName.key("image", &i.Image, "Another image, which is used in its place."),
		existingFile.key("archive", &i.Archive, "A file that `docker save` wrote."),
		existingDirectory.key("layout", &i.Layout, "A directory in the OCI image layout."),
		existingDirectory.key("root", &i.Root, "A directory that is the image's file system."),
		atLeastOne(listOf("list of programs", hostProgram)).key("host", &i.Host, "Programs of this machine, laid over its own root. A bare name is looked up when the scenario runs."),
		program.key("entrypoint", &i.Entrypoint, "What runs in a container that has no `command`. Only for `root` and `host`."),
	}
}

var imageName = textThat("image name", func(r *reader, n *yamlfile.Node, text string) {
	if strings.ContainsAny(text, "*?") || strings.ContainsFunc(text, unicode.IsSpace) {
		r.want(n, "the name of one image, such as example.com/db:1.2")
	}
})

var hostProgram = form[string]{
	schema: pathSchema,
	read: func(r *reader, n *yamlfile.Node) string {
		if strings.Contains(n.Text, "/") {
			return existingFile.read(r, n)
		}
		if strings.ContainsFunc(n.Text, unicode.IsSpace) {
			r.want(n, "a program's name or path, with any arguments under `entrypoint`")
			return ""
		}
		return someText.read(r, n)
	},
}

var imageOrigin = form[Image]{
	schema: objectSchema(new(Image).keys()),
	read: func(r *reader, n *yamlfile.Node) Image {
		var image Image
		sound := r.fill(n, "an image", image.keys())
		switch given := present(n, originKeys); {
		case len(given) > 1:
			r.exclude(n, given[0], given[1], "an image has one of "+phrase.List(originKeys, "and"))
		case len(given) == 0 && sound:
			r.report(n.Position.Errorf("an image needs one of %s", phrase.List(originKeys, "and")))
		case len(given) == 1 && !slices.Contains([]string{"root", "host"}, given[0]):
			r.exclude(n, given[0], "entrypoint", "only root and host have none of their own")
		}
		return image
	},
}

var images = form[[]Image]{
	noun:   "map of images",
	schema: &schema{Type: []string{"object"}, AdditionalProperties: either(orTemplate(imageOrigin.schema), nullSchema)},
	read: func(r *reader, n *yamlfile.Node) []Image {
		if n.Kind != yamlfile.Map {
			r.want(n, "a map from each image's name to where it comes from")
			return nil
		}
		var all []Image
		seen := set{}
		for _, f := range n.Fields {
			image := imageOrigin.of(r, f.Value)
			image.Position, image.Name = f.Key.Position, glob.of(r, f.Key)
			if seen[image.Name] {
				r.failf(f.Key, "duplicate key %q, once ${{ }} is expanded", image.Name)
			}
			seen[image.Name] = image.Name != ""
			all = append(all, image)
		}
		return all
	},
}
