package endpoint

import (
	"fmt"
	"testing"
)

func TestOptionsBesideASignature(t *testing.T) {
	for text, want := range map[string]string{
		"https://h/x.csv":                                  "https://h/x.csv [] false",
		"https://h/x.csv?dates=dmy&type.zip=text":          "https://h/x.csv [dates=dmy type.zip=text] false",
		"csv:https://h/x?b=%2F+&dates=dmy&X-Amz-Sig=a%3D":  "https://h/x?b=%2F+&X-Amz-Sig=a%3D [dates=dmy] true",
		"https://h/x.csv?header=yes&&token#header=2":       "https://h/x.csv?header=yes&&token [header=2] true",
		"https://h/x.csv?encoding=gzip#":                   "https://h/x.csv?encoding=gzip [] true",
		"https://h:8443/a@b.csv#top":                       "https://h:8443/a@b.csv [] false",
		"s3://lake/year=202?/month=1/*.csv?anonymous=true": "s3://lake/year=202?/month=1/*.csv [anonymous=true] false",
		"s3://key:se/cret@lake/x.csv":                      "s3://key:se/cret@lake/x.csv [] true",
	} {
		if config, options := splitFiles(text); fmt.Sprint(config.Path, " ", options, " ", isSigned(text)) != want {
			t.Errorf("%s gives %s, %v, %v", text, config.Path, options, isSigned(text))
		}
	}
}
