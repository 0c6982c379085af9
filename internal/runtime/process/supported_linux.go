package process

func supported() error { return nil }
