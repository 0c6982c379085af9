package projection

import (
	"io/fs"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// File is one file of a volume.
type File struct {
	Content string
	Mode    fs.FileMode
}

// Files is the content of a volume, by relative path.
type Files map[string]File

// Files gives the content of a ConfigMap, Secret, downward-API or projected
// volume, and nil for any other.
func (s Sources) Files(volume *corev1.Volume) (Files, error) {
	var (
		parts []corev1.VolumeProjection
		mode  *int32
	)
	switch {
	case volume.ConfigMap != nil:
		v := volume.ConfigMap
		mode, parts = v.DefaultMode, []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: v.LocalObjectReference, Items: v.Items, Optional: v.Optional,
		}}}
	case volume.Secret != nil:
		v := volume.Secret
		mode, parts = v.DefaultMode, []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.SecretName}, Items: v.Items, Optional: v.Optional,
		}}}
	case volume.DownwardAPI != nil:
		v := volume.DownwardAPI
		mode, parts = v.DefaultMode, []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.Items}}}
	case volume.Projected != nil:
		mode, parts = volume.Projected.DefaultMode, volume.Projected.Sources
	default:
		return nil, nil
	}
	b := builder{Files{}, ptr.Deref(mode, corev1.ProjectedVolumeSourceDefaultMode)}
	for _, part := range parts {
		if err := s.project(b, part); err != nil {
			return nil, err
		}
	}
	return b.files, nil
}

func (s Sources) project(b builder, part corev1.VolumeProjection) error {
	switch {
	case part.ConfigMap != nil:
		content, err := s.configMap(part.ConfigMap.Name, part.ConfigMap.Optional, true)
		if err != nil {
			return err
		}
		return b.addKeys(content, part.ConfigMap.Items, part.ConfigMap.Optional, "configmap references non-existent config key: %s")
	case part.Secret != nil:
		content, err := s.secret(part.Secret.Name, part.Secret.Optional)
		if err != nil {
			return err
		}
		return b.addKeys(content, part.Secret.Items, part.Secret.Optional, "references non-existent secret key: %s")
	case part.ServiceAccountToken != nil:
		token, err := s.Token(part.ServiceAccountToken)
		if err != nil {
			return err
		}
		b.add(part.ServiceAccountToken.Path, token, nil)
	case part.DownwardAPI != nil:
		for _, item := range part.DownwardAPI.Items {
			value, _, err := s.value(&corev1.EnvVarSource{FieldRef: item.FieldRef, ResourceFieldRef: item.ResourceFieldRef}, "")
			if err != nil {
				return err
			}
			b.add(item.Path, value, item.Mode)
		}
	}
	return nil
}

type builder struct {
	files       Files
	defaultMode int32
}

func (b builder) add(name, content string, mode *int32) {
	b.files[path.Clean(name)] = File{content, fs.FileMode(ptr.Deref(mode, b.defaultMode))}
}

func (b builder) addKeys(content data, items []corev1.KeyToPath, optional *bool, noSuchKey string) error {
	if len(items) == 0 {
		for key, value := range content {
			b.add(key, string(value), nil)
		}
	}
	for _, item := range items {
		if value, ok := content[item.Key]; ok {
			b.add(item.Path, string(value), item.Mode)
		} else if err := missing(optional, noSuchKey, item.Key); err != nil {
			return err
		}
	}
	return nil
}
