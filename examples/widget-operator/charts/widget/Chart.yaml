apiVersion: v2
name: widget
description: One widget, which is backed up before each upgrade and before it goes.
version: 0.1.0
