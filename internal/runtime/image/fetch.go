package image

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
)

// fetch returns the cache's entry for a request, which it makes if there is none.
func (s *Store) fetch(ctx context.Context, r request) (e *entry, err error) {
	c, err := makeCache()
	if err != nil {
		return nil, err
	}
	l := labelFor(r)
	var local engineImage
	// A name that is no reference is not for the engine to interpret.
	if _, err := name.ParseReference(r.name); err == nil && r.from.path() == "" {
		local = s.engine.lookUp(ctx, r.name, s.limits)
		l.EngineID = local.id
	}
	if e := c.find(l); e != nil {
		return e, nil
	}
	progress := s.display.newTransfer(r.name)
	defer func() { progress.end(e) }()

	var packed *packedImage
	switch {
	case r.from.Archive != "":
		if packed, err = openArchive(ctx, c, r.from.Archive, r.name, progress); err == nil {
			defer packed.close()
			e, err = c.add(ctx, packed, progress)
		}
	case r.from.Layout != "":
		if packed, err = readLayout(r.from.Layout, directory(r.from.Layout), r.name); err == nil {
			e, err = c.add(ctx, packed, progress)
		}
	default:
		e, l.EngineID, err = s.fetchByName(ctx, c, r.name, local, progress)
	}
	if err != nil {
		return nil, err
	}
	if err := c.attach(l, e); err != nil {
		e.release()
		return nil, err
	}
	return e, nil
}

// fetchByName goes on to the registry only if the engine lacks the image: one that
// is damaged there is not quietly replaced by what may be another. engineID is empty
// for an image from the registry.
func (s *Store) fetchByName(ctx context.Context, c cache, image string, local engineImage, progress *transfer) (_ *entry, engineID string, _ error) {
	ref, err := name.ParseReference(image)
	if err != nil {
		return nil, "", missingError{err}
	}
	add := func(packed *packedImage, err error) (*entry, error) {
		if err != nil {
			return nil, err
		}
		defer packed.close()
		return c.add(ctx, packed, progress)
	}
	e, engineErr := add(local.open(ctx, c, image, s.limits, progress))
	if engineErr == nil {
		return e, local.id, nil
	}
	engineErr = fmt.Errorf("local engine: %w", engineErr)
	if !errors.Is(engineErr, ErrMissing) || ctx.Err() != nil {
		return nil, "", engineErr
	}
	if e, err = add(openRemote(ctx, ref, s.limits)); err == nil {
		return e, "", nil
	}
	err = fmt.Errorf("registry %s: %w", ref.Context().RegistryStr(), err)
	if !errors.Is(err, ErrMissing) {
		return nil, "", err
	}
	return nil, "", fmt.Errorf("not to be had\n  cache: no such image\n  %w\n  %w", engineErr, err)
}

func plainRoot(dir string) (Image, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return Image{}, missingError{err}
	}
	if !info.IsDir() {
		return Image{}, missingError{errors.New("that is not a directory")}
	}
	return Image{Root: dir}, nil
}
