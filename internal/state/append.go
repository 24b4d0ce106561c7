package state

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// The journal is a list of entries in JSON, one to a line. New entries go into the document
// "journal". When that is full, it is copied over the oldest archive and starts empty again.
const (
	archives = 15
	// A document is full at segmentBytes, or at plainSegmentBytes before compression.
	segmentBytes      = 256 << 10
	plainSegmentBytes = 4 << 20
	// chunkBytes is how much is compressed at a time.
	chunkBytes = 128 << 10

	// JournalAge is for how long entries are kept, if they fit in JournalBytes.
	JournalAge   = 30 * 24 * time.Hour
	JournalBytes = (archives + 1) * segmentBytes
)

// Appended is what [Appender.Append] has found.
type Appended struct {
	// Began is when the journal was started. It changes only if the journal is deleted or replaced.
	Began time.Time
	// Dropped says that entries younger than [JournalAge] were dropped to make room.
	Dropped bool
}

// Appender adds entries to the journal in one store. It remembers the document that it wrote last, so
// that the next entries take one request. The zero value remembers nothing.
type Appender struct {
	newest document
}

// Append adds entries to the journal, all or none. With no entries it reads the journal, and starts it if there is none.
//
// After an error the entries may have been stored all the same. They can be given again, because
// [ReadJournal] leaves out repeats.
func (a *Appender) Append(ctx context.Context, store Store, entries []Entry, now time.Time) (Appended, error) {
	chunks, err := encode(entries)
	if err != nil {
		return Appended{}, err
	}
	known := a.newest
	a.newest = document{}
	// A write to an archive is not conditional, so it must not rest on what is only remembered.
	if known.revision != "" && len(chunks) == 1 && known.hasRoomFor(chunks[0]) {
		appended, err := a.appendTo(ctx, store, known, chunks, now)
		if !errors.Is(err, ErrConflict) {
			return appended, err
		}
	}
	var appended Appended
	for range conflictTries {
		appended, err = a.readAndAppend(ctx, store, chunks, now)
		if !errors.Is(err, ErrConflict) {
			break
		}
	}
	return appended, err
}

// CheckJournal returns an error if the journal cannot be read. It writes nothing.
func CheckJournal(ctx context.Context, store Store) error {
	_, err := get(ctx, store, journalName)
	return err
}

// chunk is some entries, as one gzip stream.
type chunk struct {
	body       []byte
	plainBytes int
}

func encode(entries []Entry) ([]chunk, error) {
	var chunks []chunk
	var lines []byte
	for i := range entries {
		line, err := json.Marshal(&entries[i])
		if err != nil {
			return nil, err
		}
		lines = append(lines, line...)
		lines = append(lines, '\n')
		if len(lines) >= chunkBytes || i == len(entries)-1 {
			chunks = append(chunks, chunk{body: Compress(lines), plainBytes: len(lines)})
			lines = lines[:0]
		}
	}
	return chunks, nil
}

func (a *Appender) readAndAppend(ctx context.Context, store Store, chunks []chunk, now time.Time) (Appended, error) {
	newest, err := get(ctx, store, journalName)
	if err != nil {
		return Appended{}, err
	}
	// The store may share the body with its other readers, so it must not grow in place.
	newest.body = slices.Clip(newest.body)
	if len(chunks) == 0 && !newest.Began.IsZero() {
		a.newest = newest
		return Appended{Began: newest.Began}, nil
	}
	return a.appendTo(ctx, store, newest, chunks, now)
}

func (a *Appender) appendTo(ctx context.Context, store Store, newest document, chunks []chunk, now time.Time) (Appended, error) {
	if newest.Began.IsZero() {
		newest.Began = now.UTC()
	}
	var err error
	dropped := false
	for _, c := range chunks {
		var full bool
		newest, full, err = makeRoom(newest, c)
		if err != nil {
			return Appended{}, damaged(store, journalName, err)
		}
		if full {
			dropped = dropped || replacesRecent(ctx, store, newest, now)
			if err := replace(ctx, store, archiveName(newest.Sequence), newest); err != nil {
				return Appended{}, err
			}
			newest = document{header: header{Began: newest.Began, Sequence: newest.Sequence + 1}, revision: newest.revision}
		}
		newest.body = append(newest.body, c.body...)
		newest.PlainBytes += c.plainBytes
	}
	newest.revision, err = put(ctx, store, journalName, newest)
	if err == nil {
		a.newest = newest
	}
	return Appended{Began: newest.Began, Dropped: dropped}, err
}

func (d document) hasRoomFor(next chunk) bool {
	return d.PlainBytes+next.plainBytes <= plainSegmentBytes && len(d.body)+len(next.body) <= segmentBytes
}

// makeRoom returns the document with room for a chunk, or reports that it is full. Small chunks
// compress badly, so it tries compressing all the entries together.
func makeRoom(d document, next chunk) (document, bool, error) {
	if len(d.body) == 0 || d.hasRoomFor(next) {
		return d, false, nil
	}
	content, err := Decompress(d.body)
	if err != nil {
		return d, false, err
	}
	d.body = Compress(content)
	tooLarge := d.PlainBytes+next.plainBytes > plainSegmentBytes
	// A document that is nearly full counts as full, or it would be compressed again for each entry.
	return d, tooLarge || len(d.body)+len(next.body) > segmentBytes*7/8, nil
}

func archiveName(sequence int) string { return numbered(journalName, sequence%archives) }

// replacesRecent reports whether archiving the newest document overwrites an entry that is not yet old enough to go.
func replacesRecent(ctx context.Context, store Store, newest document, now time.Time) bool {
	if newest.Sequence < archives {
		return false
	}
	oldest, err := get(ctx, store, archiveName(newest.Sequence))
	if err != nil {
		return false // What cannot be read is lost already.
	}
	for entry, err := range oldest.entries() {
		return err == nil && now.Sub(entry.At) < JournalAge
	}
	return false
}
