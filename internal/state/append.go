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

// Appended is what [Append] has found.
type Appended struct {
	// Began is when the journal was started. It changes only if the journal is deleted or replaced.
	Began time.Time
	// Dropped says that entries younger than [JournalAge] were dropped to make room.
	Dropped bool
}

// Append adds entries to the journal, all or none. It starts the journal if there is none, even with no entries.
//
// After an error the entries may have been stored all the same. They can be given again, because
// [ReadJournal] leaves out repeats.
func Append(ctx context.Context, store Store, entries []Entry, now time.Time) (Appended, error) {
	chunks, err := encode(entries)
	if err != nil {
		return Appended{}, err
	}
	var appended Appended
	for range conflictTries {
		appended, err = appendChunks(ctx, store, chunks, now)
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
			chunks = append(chunks, chunk{body: compress(lines), plainBytes: len(lines)})
			lines = lines[:0]
		}
	}
	return chunks, nil
}

func appendChunks(ctx context.Context, store Store, chunks []chunk, now time.Time) (Appended, error) {
	newest, err := get(ctx, store, journalName)
	if err != nil || len(chunks) == 0 && !newest.Began.IsZero() {
		return Appended{Began: newest.Began}, err
	}
	if newest.Began.IsZero() {
		newest.Began = now.UTC()
	}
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
		newest.body = slices.Concat(newest.body, c.body)
		newest.PlainBytes += c.plainBytes
	}
	_, err = put(ctx, store, journalName, newest)
	return Appended{Began: newest.Began, Dropped: dropped}, err
}

// makeRoom returns the document with room for a chunk, or reports that it is full. Small chunks
// compress badly, so it tries compressing all the entries together.
func makeRoom(d document, next chunk) (document, bool, error) {
	tooLarge := d.PlainBytes+next.plainBytes > plainSegmentBytes
	if len(d.body) == 0 || !tooLarge && len(d.body)+len(next.body) <= segmentBytes {
		return d, false, nil
	}
	content, err := decompress(d.body)
	if err != nil {
		return d, false, err
	}
	d.body = compress(content)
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
