// SPDX-License-Identifier: GPL-2.0
/*
 * The reader, and every streaming export and answer behind it.  Checksums would stop any
 * mutation at the door, so an input is read both as a file and as the contents of sound
 * blocks: an attribute for each, whose type is its kind.
 */
#include "../unit/reel.h"
#include "export/exporter.h"
#include "fuzz.h"

static const struct exporter *const exporters[] = {
	&chrome_exporter, &csv_exporter, &folded_exporter, &jsonl_exporter, &otlp_exporter,
};

static FILE *nowhere;

static void add_block(struct wire *seed, enum block_kind kind, struct wire *content)
{
	if (kind == BLOCK_RECORDS || kind == BLOCK_EVENTS)
		wire_pack(content);
	put(seed, kind, content->bytes, content->size);
	reel_block(kind, content->bytes, content->size);
	content->size = 0;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static struct wire seed, content;
	int fd = reel_begin();

	nowhere = fopen("/dev/null", "w");
	put_first_notes(&content);
	add_block(&seed, BLOCK_NOTES, &content);
	for (uint64_t id = 1; id <= 17; id++)
		put_call(&content, id, "/data/wal", id < 3 ? IOSPAN_CALL_FOLLOWED : 0);
	put_durability(&content, 1);
	add_block(&seed, BLOCK_RECORDS, &content);
	put_waking(&content);
	add_block(&seed, BLOCK_EVENTS, &content);
	put(&content, NOTE_ATTACHMENT, "", 0);
	put(&content, NOTE_ROW, "", 0);
	put(&content, NOTE_SESSION, "", 0);
	add_block(&seed, BLOCK_NOTES, &content);
	add_block(&seed, BLOCK_DATA, &content);
	add_block(&seed, BLOCK_END, &content);
	add_seed(seed.bytes, seed.size);
	add_seed(content.bytes, pread(fd, content.bytes, sizeof(content.bytes), 0));
	close(fd);
	return 0;
}

struct export {
	const struct exporter *exporter;
	void *state;
	struct iospan_joiner *joiner;
};

static int take_batch(const void *batch, size_t size, void *export)
{
	return iospan_joiner_feed(batch, size, ((struct export *)export)->joiner);
}

static int take_event(const struct iospan_event *event, void *arg)
{
	struct export *export = arg;

	return export->exporter->event ? export->exporter->event(event, export->state) : 0;
}

static void export_all(struct iospan_reader *reader, const struct iospan_recording *recording,
		       const struct exporter *exporter)
{
	struct export export = { exporter, exporter->open(nowhere, recording), NULL };
	const struct iospan_visitor visitor = {
		.size = sizeof(visitor), .batch = take_batch, .event = take_event, .arg = &export,
	};

	export.joiner = iospan_joiner_new(&(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .flags = exporter->join,
		.request = exporter->request, .span = exporter->span, .arg = export.state,
	});
	iospan_joiner_use_model(export.joiner, recording->model);
	if (!iospan_reader_walk(reader, &visitor) && !iospan_reader_walk(reader, &visitor))
		iospan_joiner_finish(export.joiner);
	exporter->close(export.state, (struct iospan_counts){ });
	iospan_joiner_free(export.joiner);
}

static void explain(int fd, bool filtered)
{
	const struct iospan_filter filter = {
		.size = sizeof(filter), .n_devices = filtered, .devices = (const char *[]){ "vda" },
	};
	struct iospan_source *source = iospan_source_new(NULL);
	struct iospan_summary *summary = NULL;
	struct iospan_diff *diff = NULL;

	lseek(fd, 0, SEEK_SET);
	if (!iospan_source_open_recording(source, fd) && !iospan_source_filter(source, &filter) &&
	    !iospan_summary_new(source, IOSPAN_KEYS_DIFF, &summary))
		iospan_diff_new(summary, summary, 0.5, &diff);
	iospan_diff_free(diff);
	iospan_summary_free(summary);
	iospan_source_free(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct iospan_recording *recording;
	struct iospan_reader *reader;
	int fd = reel_begin();
	struct nlattr header;

	if (size >= sizeof(uint32_t) && !memcmp(data, &(uint32_t){ FILE_MAGIC }, sizeof(uint32_t))) {
		if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) < 0)
			abort();
	} else {
		for (size_t at = 0; at + NLA_HDRLEN <= size; at += NLA_ALIGN(header.nla_len)) {
			memcpy(&header, data + at, sizeof(header));
			if (header.nla_len < NLA_HDRLEN || header.nla_len > size - at)
				break;
			reel_block(header.nla_type, data + at + NLA_HDRLEN, header.nla_len - NLA_HDRLEN);
		}
	}
	lseek(fd, 0, SEEK_SET);
	reader = iospan_reader_new(fd);
	if (!iospan_reader_open(reader, &recording))
		export_all(reader, recording, exporters[size % 5]);
	iospan_reader_free(reader);
	explain(fd, size % 2);
	close(fd);
	return 0;
}
