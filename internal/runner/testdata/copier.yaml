apiVersion: seatrial.dev/v1
kind: Setup
controllers:
  copier: {func: copier}
