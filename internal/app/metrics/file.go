package metrics

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graphferry/graphferry/frame"
)

// CheckFile says whether [WriteFile] could write there.
func CheckFile(path string) error {
	if _, err := lastSuccessIn(path); err != nil {
		return err
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".graphferry-")
	if err != nil {
		return fmt.Errorf("%s cannot be written: make its folder, and let this user write there (%w)", path, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// WriteFile replaces a file in one step, for node_exporter's textfile collector. It keeps the time of the last success that the file has.
// The file's name is the label copy, since the collector refuses two files with the same series.
func WriteFile(path string, c Copy) error {
	earlier, err := lastSuccessIn(path)
	if err != nil {
		return err
	} else if earlier.After(c.Succeeded) {
		c.Succeeded = earlier
	}
	name := strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "_")
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWith(prometheus.Labels{"copy": name}, registry).MustRegister(collector(c.collect))
	return prometheus.WriteToTextfile(path, registry)
}

var lastSuccessLine = regexp.MustCompile(`(?m)^` + lastSuccess + `\b.* (\S+)$`)

// lastSuccessIn refuses a file that holds anything but a copy's metrics, as that would be lost.
func lastSuccessIn(path string) (last time.Time, err error) {
	const largest = 64 << 10
	other := frame.Errorf(frame.ErrExists, "%s is there already, and does not hold the metrics of a copy: choose another name", path)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return last, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return last, other
	}
	file, err := os.Open(path)
	if err != nil {
		return last, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largest))
	if err != nil || len(text) == 0 {
		return last, err
	}
	found := lastSuccessLine.FindSubmatch(text)
	if found == nil {
		return last, other
	}
	if seconds, _ := strconv.ParseFloat(string(found[1]), 64); seconds > 0 {
		last = time.UnixMilli(int64(math.Round(seconds * 1000)))
	}
	return last, nil
}
