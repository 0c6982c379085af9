package kubeletapi

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// timestampLayout is the kubelet's: RFC 3339 with all nine digits.
const timestampLayout = "2006-01-02T15:04:05.000000000Z07:00"

type logOptions struct {
	follow, previous, timestamps bool
	since                        time.Time
	tailLines, limitBytes        int
}

func parseLogOptions(query url.Values) (logOptions, error) {
	var errs []error
	number := func(key string, otherwise int) int {
		if !query.Has(key) {
			return otherwise
		}
		n, err := strconv.Atoi(query.Get(key))
		if err != nil || n < 0 {
			errs = append(errs, fmt.Errorf("%s: %q is not a count", key, query.Get(key)))
		}
		return n
	}
	options := logOptions{
		follow:     query.Get("follow") == "true",
		previous:   query.Get("previous") == "true",
		timestamps: query.Get("timestamps") == "true",
		tailLines:  number("tailLines", math.MaxInt),
		limitBytes: number("limitBytes", math.MaxInt),
	}
	if seconds := number("sinceSeconds", 0); seconds > 0 {
		options.since = time.Unix(time.Now().Unix()-int64(seconds), 0)
	}
	if query.Has("sinceTime") {
		var err error
		options.since, err = time.Parse(time.RFC3339, query.Get("sinceTime"))
		errs = append(errs, err)
	}
	return options, errors.Join(errs...)
}

func serveLogs(w http.ResponseWriter, r *http.Request, pod Pod) {
	options, err := parseLogOptions(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	output, err := pod.Output(r.Context(), r.PathValue("container"), options.previous, options.follow)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	tail, room := options.tailLines, options.limitBytes
	for lines := range output {
		var text []byte
		for _, line := range lines[max(len(lines)-tail, 0):] {
			if line.At.Before(options.since) {
				continue
			}
			if options.timestamps {
				text = append(line.At.UTC().AppendFormat(text, timestampLayout), ' ')
			}
			text = append(append(text, line.Text...), '\n')
		}
		n, err := w.Write(text[:min(len(text), room)])
		tail, room = math.MaxInt, room-n
		if err != nil || room == 0 || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}
