// SPDX-License-Identifier: GPL-2.0
#include "output/activity.h"
#include "output/jsonl.h"

static void identity_members(struct json *json, const struct iospan_row *row)
{
	if (row->other) {
		json_bool(json, "other", true);
		return;
	}
	if (row->task.pid)
		json_task_members(json, &row->task);
	else
		json_string(json, "cgroup", row->task.cgroup);
	json_string(json, "path", row->path);
	if (row->inode)
		json_u64(json, "inode", row->inode);
	json_string(json, "device", row->device);
	json_string(json, "span", row->name);
	if (row->key == IOSPAN_KEY_OP)
		json_string(json, "op", iospan_op_name(row->op));
}

static void culprit_members(struct json *json, const struct iospan_model *model,
			    const struct iospan_row *row)
{
	if (!row->other) {
		json_string(json, "how", row->how);
		json_string(json, "link", iospan_link_name(row->link));
		json_bool(json, "self", row->self);
		json_detail_members(json, row->detail);
	}
	json_u64(json, "requests", row->calls);
	json_u64(json, "latency_ns", iospan_row_time(row));
	json_stages(json, "stages", model, row);
}

static void disk_members(struct json *json, const struct iospan_row *row, uint64_t interval_ns)
{
	json_u64(json, "ios", row->calls);
	json_u64(json, "bytes", row->bytes);
	json_u64(json, "errors", row->errors);
	json_u64(json, "busy_ns", row->busy_ns);
	json_u64(json, "queue_ns", row->queue_ns);
	json_u64(json, "device_ns", row->latency_ns);
	json_double(json, "utilisation", iospan_row_utilisation(row, interval_ns));
}

static void risk_members(struct json *json, const struct iospan_row *row)
{
	json_u64(json, "dirty_bytes", row->state_bytes[IOSPAN_STATE_DIRTY]);
	json_u64(json, "written_bytes", row->state_bytes[IOSPAN_STATE_WRITTEN]);
	json_u64(json, "oldest_ns", row->max_ns);
}

static void range_members(struct json *json, const struct iospan_model *model,
			  const struct iospan_row *row)
{
	json_u64(json, "offset", row->offset);
	json_u64(json, "bytes", row->bytes);
	json_u64(json, "start_ns", row->start_ns);
	json_u64(json, "durable_ns", row->latency_ns);
	json_string(json, "trigger", iospan_trigger_name(row->trigger));
	json_stages(json, "stages", model, row);
}

void json_rows(struct json *json, const char *key, const struct iospan_model *model,
	       struct rows rows, uint64_t interval_ns)
{
	json_array(json, key);
	for (size_t i = 0; i < rows.n; i++) {
		const struct iospan_row *row = rows.rows[i];

		json_object(json, NULL);
		identity_members(json, row);
		if (row->key == IOSPAN_KEY_CULPRIT)
			culprit_members(json, model, row);
		else if (row->key == IOSPAN_KEY_DISK)
			disk_members(json, row, interval_ns);
		else if (row->key == IOSPAN_KEY_RISK_FILE)
			risk_members(json, row);
		else if (row->key == IOSPAN_KEY_RANGE)
			range_members(json, model, row);
		else
			json_row_members(json, model, row);
		json_object_end(json);
	}
	json_array_end(json);
}
