package endpoint

import "github.com/graphferry/graphferry/internal/lib/filesys"

// IsPipe reports whether an endpoint stands for the process's standard input or output, as csv:- does, without opening it.
func (o Opener) IsPipe(text string) bool {
	spec, k, err := o.resolve(text)
	if err != nil || k.path == nil {
		return false
	}
	path, _ := cutOptions(spec.Text[k.path(spec.Text):], isFileOption)
	return filesys.IsStandard(path)
}
