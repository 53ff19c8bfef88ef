// Package connector moves frames from any source to any target: it plans the
// transfer, reads its parts in parallel, retries them, accounts for every row
// and reports progress. It knows no back end.
//
// [Copy] does all of it. A [Connector] pairs an engine with a database, and has
// the calls of xgt_connector.
package connector
