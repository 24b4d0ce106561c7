// Package mailbox carries a request to the leader, and its answer back, through the document
// [state.CommandsName]. So a standby or a laptop needs no route to the leader's pod.
//
// The document has one letter for each request on its way. A letter goes through these stages, each
// by a conditional write:
//
//	asked       the client has posted the request
//	offered     a leader is ready to carry it out
//	confirmed   the client is still waiting
//	taken       that leader carries it out, and the client can no longer withdraw it
//	answered    the letter has a part of the answer
//	collected   the client wants the next part
//	interrupted the leader that took it has gone
//
// A leader takes a letter only within a few seconds of its own offer, and never one that has been
// taken before. So a request is carried out at most once, and not after its client has died or given
// up. The clocks of two machines are never compared.
//
// The document holds nothing that has to last. One that cannot be parsed counts as empty.
package mailbox
