// Package state is what outlasts a process: the freeze, each zone's holds and clocks, and the
// journal of writes. It defines their format, and reads and writes them in a [Store].
//
// A store holds documents under these names:
//
//	freeze                  the freeze. It stands alone, so that damage elsewhere cannot end it
//	state                   the zones' holds and clocks
//	state-1 to state-16     what does not fit in state
//	journal                 the newest entries of the journal
//	journal-1 to journal-15 its older entries
//	commands                commands on their way to the leader, which this package does not read
//
// Each has a header in JSON, with the format's version and a checksum, and may have a body in gzip.
// A document that is damaged or newer than this program is an error, and is never overwritten.
// The samples in testdata are what every later release must read.
package state
