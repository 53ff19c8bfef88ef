package endpoint

import "github.com/graphferry/graphferry/internal/lib/filesys"

// IsPipe reports whether an endpoint stands for the process's standard input or output, as csv:- does, without opening it.
func (o Opener) IsPipe(text string) bool {
	spec, _, _ := o.resolve(text) // and what is no endpoint is no pipe
	config, _ := splitFiles(spec.Text)
	return filesys.IsStandard(config.Path)
}
