// Package page renders index.html.
package page

// Signature is near the top of every page that Seatrial writes.
const Signature = `<meta name="generator" content="Seatrial">`
