// Package proto holds the protocols' definitions: the part of xGT's that is used,
// and the transfer service. make proto generates xgtpb, transferpb and the Python messages from them.
package proto
