// Package packaging has the files that scripts/dist.sh packs, and tests each way to install graphferry.
package packaging
