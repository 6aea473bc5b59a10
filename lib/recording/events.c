// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libtraceevent parses a format's fields.  Its interpreter of "print fmt" trusts
 * both the format and the payload, and a recording can be anyone's, so a payload
 * is shown field by field here, within its bounds.
 */
#include <errno.h>
#include <event-parse.h>
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "recording/events.h"
#include "recording/format.h"

#define FIELDS_MAX	128
#define ELEMENTS_SHOWN	32
#define COMMON_PID_AT	4	/* every payload starts with u16 id, two bytes, and s32 pid */
#define COMMON_SIZE	8

/* A format as the kernel writes it: all that libtraceevent is allowed to see. */
#define HEAD_PATTERN	"^name: [A-Za-z0-9_]+\nID: [0-9]{1,5}\nformat:\n"
#define WORD		"[A-Za-z_][A-Za-z0-9_]*"
#define DYNAMIC		"__(data|rel)_loc( " WORD ")+\\[\\] " WORD
#define FIXED		WORD "([ *]+" WORD ")+(\\[[A-Za-z0-9_ ()*/+<-]*\\])?"
#define FIELD_PATTERN	"^\tfield:(" DYNAMIC "|" FIXED ");"					\
			"\toffset:[0-9]{1,5};\tsize:[0-9]{1,5};\tsigned:[01];$"
#define COMMON_FIELDS	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"

struct event_formats {
	struct tep_handle *tep;
	regex_t head, field;
	size_t count;
	struct trace_seq text;
	char name[256];
};

/* libtraceevent's parser keeps its place in globals. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct event_formats *event_formats_new(void)
{
	struct event_formats *formats = calloc(1, sizeof(*formats));

	if (!formats)
		return NULL;
	trace_seq_init(&formats->text);
	formats->tep = tep_alloc();
	if (!formats->tep || regcomp(&formats->head, HEAD_PATTERN, REG_EXTENDED) ||
	    regcomp(&formats->field, FIELD_PATTERN, REG_EXTENDED | REG_NOSUB)) {
		event_formats_free(formats);
		return NULL;
	}
	tep_set_long_size(formats->tep, sizeof(long));
	tep_set_file_bigendian(formats->tep, tep_is_bigendian());
	return formats;
}

void event_formats_free(struct event_formats *formats)
{
	if (!formats)
		return;
	tep_free(formats->tep);
	trace_seq_destroy(&formats->text);
	regfree(&formats->head);
	regfree(&formats->field);
	free(formats);
}

/* Its head, those of its own fields that are well formed, and an empty "print fmt". */
static size_t keep_fields(const struct event_formats *formats, const char *text, size_t head,
			  char *kept)
{
	char *end = stpcpy(mempcpy(kept, text, head), COMMON_FIELDS);

	text = strstr(text, "\n\n") ?: "";
	for (int n = 0; n < FIELDS_MAX && *text && strncmp(text, "print fmt:", 10); n++) {
		size_t length = strcspn(text, "\n");

		*(char *)mempcpy(end, text, length) = '\0';
		if (length < 256 && !regexec(&formats->field, end, 0, NULL, 0))
			end = stpcpy(end + length, "\n");
		text += length + !!text[length];
	}
	return stpcpy(end, "\nprint fmt: \"\"\n") - kept;
}

int event_formats_add(struct event_formats *formats, const char *system, const char *text)
{
	regmatch_t head;
	char *kept;
	int error;

	if (++formats->count > EVENT_FORMATS_MAX || strlen(text) >= EVENT_FORMAT_MAX)
		return -E2BIG;
	if (regexec(&formats->head, text, 1, &head, 0))
		return -EBADMSG;
	kept = malloc(EVENT_FORMAT_MAX + sizeof(COMMON_FIELDS) + 32);
	if (!kept)
		return -ENOMEM;
	pthread_mutex_lock(&parser_lock);
	error = tep_parse_event(formats->tep, kept, keep_fields(formats, text, head.rm_eo, kept),
				system);
	pthread_mutex_unlock(&parser_lock);
	free(kept);
	return error ? -EBADMSG : 0;
}

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
	union { uint8_t u8; uint16_t u16; uint32_t u32; uint64_t u64; } value;

	memcpy(&value, bytes, size);
	return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static struct tep_event *format_of(struct event_formats *formats, const void *payload, size_t size)
{
	return size < COMMON_SIZE ? NULL : tep_find_event(formats->tep, number_at(payload, 2));
}

/* Where a field's value lies in a payload, and the size of each number in it. */
struct extent {
	size_t at;
	size_t size;
	size_t element;
};

static bool locate(const struct tep_format_field *field, const uint8_t *payload, size_t size,
		   struct extent *value)
{
	*value = (struct extent){ .at = (unsigned int)field->offset, .size = (unsigned int)field->size };
	if (value->at > size || value->size > size - value->at)
		return false;
	value->element = field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : value->size;
	if (field->flags & TEP_FIELD_IS_DYNAMIC && value->size == 4) {
		uint32_t place = number_at(payload + value->at, 4);

		value->at = (field->flags & TEP_FIELD_IS_RELATIVE ? value->at + 4 : 0) + (place & 0xffff);
		value->size = place >> 16;
	} else if (!value->size) {
		value->size = size - value->at;
	}
	if (value->element != 2 && value->element != 4 && value->element != 8)
		value->element = 1;
	return value->at <= size && value->size <= size - value->at;
}

/* libtraceevent takes arrays of u8 for strings too, but they hold addresses and commands. */
static bool is_text(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_STRING && !(field->flags & TEP_FIELD_IS_POINTER) &&
	       strstr(field->type, "char") && !strstr(field->type, "unsigned");
}

/* Many addresses are declared as plain numbers.  The topmost values are small negative ones. */
static bool is_address(const struct tep_format_field *field, uint64_t value)
{
	return field->flags & TEP_FIELD_IS_POINTER || (value >> 56 == 0xff && -value > 1 << 24 &&
	       !(field->flags & TEP_FIELD_IS_SIGNED));
}

static void scrub_field(const struct tep_format_field *field, const uint8_t *payload, size_t size,
			uint8_t *copy)
{
	struct extent value;

	if (!locate(field, payload, size, &value))
		return;
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		memcpy(copy + field->offset, payload + field->offset, field->size);
	if (is_text(field)) {
		memcpy(copy + value.at, payload + value.at,
		       strnlen((const char *)payload + value.at, value.size));
		return;
	}
	memcpy(copy + value.at, payload + value.at, value.size);
	/* By words, since the format does not give the element size of a structure. */
	for (size_t at = value.at; at + 8 <= value.at + value.size; at += 8)
		if (is_address(field, number_at(payload + at, 8)))
			memset(copy + at, 0, 8);
}

bool event_scrub(struct event_formats *formats, const void *payload, size_t size, void *copy)
{
	const struct tep_event *format = format_of(formats, payload, size);

	if (!format)
		return false;
	memset(copy, 0, size);
	memcpy(copy, payload, COMMON_SIZE);
	for (struct tep_format_field *field = format->format.fields; field; field = field->next)
		scrub_field(field, payload, size, copy);
	return true;
}

static void print_number(struct trace_seq *text, const struct tep_format_field *field,
			 const uint8_t *bytes, size_t size)
{
	unsigned long long value = number_at(bytes, size);
	unsigned int unused = 64 - 8 * size;

	if (!strcmp(field->type, "dev_t"))	/* the kernel's own, with 20 bits of minor */
		trace_seq_printf(text, "%llu:%llu", value >> 20, value & 0xfffff);
	else if (field->flags & TEP_FIELD_IS_SIGNED)
		trace_seq_printf(text, "%lld", (long long)(value << unused) >> unused);
	else
		trace_seq_printf(text, "%llu", value);
}

static void print_field(struct trace_seq *text, const struct tep_format_field *field,
			const uint8_t *payload, size_t size)
{
	struct extent value;

	if (field->flags & TEP_FIELD_IS_POINTER || !locate(field, payload, size, &value))
		return;
	trace_seq_printf(text, "%s%s=", text->len ? " " : "", field->name);
	if (is_text(field)) {
		trace_seq_printf(text, "%.*s", (int)(value.size < 1024 ? value.size : 1024),
				 payload + value.at);
		return;
	}
	for (size_t i = 0; i < value.size / value.element; i++) {
		if (i)
			trace_seq_putc(text, ',');
		if (i == ELEMENTS_SHOWN) {
			trace_seq_puts(text, "...");
			break;
		}
		print_number(text, field, payload + value.at + i * value.element, value.element);
	}
}

bool event_decode(struct event_formats *formats, const void *payload, size_t size,
		  struct iospan_event *event)
{
	const struct tep_event *format = format_of(formats, payload, size);

	if (!format)
		return false;
	trace_seq_reset(&formats->text);
	for (struct tep_format_field *field = format->format.fields; field; field = field->next)
		print_field(&formats->text, field, payload, size);
	trace_seq_terminate(&formats->text);
	snprintf(formats->name, sizeof(formats->name), "%s:%s", format->system, format->name);
	event->tid = number_at((const uint8_t *)payload + COMMON_PID_AT, 4);
	event->name = formats->name;
	event->text = formats->text.buffer ?: "";
	return true;
}
