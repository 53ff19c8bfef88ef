package graphfile

import _ "github.com/graphferry/graphferry/internal/lib/filesys/remote" // so that a path may be a URL
