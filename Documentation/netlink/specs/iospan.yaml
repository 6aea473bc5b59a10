# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR LGPL-2.1-or-later)

name: iospan
protocol: genetlink-legacy
version: 1
uapi-header: linux/iospan.h

doc: |
  Follows writes and syncs from the system call to the disk.

  Times are nanoseconds, and points in time are CLOCK_MONOTONIC.  An attribute whose value is
  unknown is left out.  Pids in replies are those of the initial namespace.  The session
  defaults to "default"; one that does not exist is ESRCH.

  Every operation but model-get and span-* needs CAP_PERFMON or CAP_SYS_ADMIN in the initial
  user namespace.  No flag of the schema says that, so none is marked.

definitions:
  - name: default-session
    type: const
    value: default
    doc: The session of a request that names none.
  - name: message-max
    type: const
    value: 32768
    doc: No reply is longer.
  - name: sessions-max
    type: const
    value: 15
    doc: Sessions that can exist at once.
  - name: stages-max
    type: const
    value: 64
    doc: Stage numbers stay below this.
  - name: name-max
    type: const
    value: 32
    doc: Of a session, span or category, with its NUL.
  - name: filter-max
    type: const
    value: 8
    doc: Values of one repeated filter or of mute-pid.
  - name: span-args-max
    type: const
    value: 4
    doc: Arguments of one span.
  - name: span-value-max
    type: const
    value: 64
    doc: Of an argument's value, with its NUL.
  - name: span-depth-max
    type: const
    value: 16
    doc: Spans open inside each other on one thread.
  - name: key
    type: enum
    doc: What a row of totals-get counts.
    entries: [ all, band, process, cgroup, file, device, op, span, culprit, disk, durability,
      risk, risk-file, range, limit, thread, thread-culprit ]
  - name: traits
    type: flags
    name-prefix: iospan-trait-
    doc: What the remedy for a culprit depends on.
    entries: [ same-cgroup, same-program, no-controllers, priority ]
  - name: cause
    type: enum
    doc: How a culprit made a call wait.
    entries: [ unknown, lock, folio, freeze, dirty, handle, ordered, transaction, queue, cache,
      suspend, cpu, discard, growth ]
  - name: op
    type: enum
    doc: The call; write stands for the whole write family.
    entries: [ write, fsync, fdatasync, sync-file-range, syncfs, sync, msync ]
  - name: call-flags
    type: flags
    name-prefix: iospan-call-
    doc: With followed, a durability record follows the call.
    entries: [ direct, dsync, io-uring, aio, followed ]
  - name: link
    type: enum
    doc: How sure a link or a culprit is.
    entries: [ exact, inferred ]
  - name: io-op
    type: enum
    name-prefix: iospan-io-
    doc: The kind of a block I/O.
    entries: [ write, read, flush, other ]
  - name: state
    type: enum
    doc: How far a write's data has come.
    entries: [ unknown, dirty, written, durable, discarded, failed, volatile ]
  - name: trigger
    type: enum
    doc: What started the writeback.
    entries: [ unknown, sync, periodic, dirty-limit, reclaim, journal, direct, other-call ]
  - name: clocks
    type: flags
    name-prefix: iospan-clock-
    doc: The clocks that charge time to a stage.
    entries: [ call, durability ]
  - name: stage-flags
    type: flags
    name-prefix: iospan-stage-
    doc: With at-device, the wait ends at a device.
    entries: [ at-device ]
  - name: categories
    type: flags
    name-prefix: iospan-category-
    doc: The groups of hooks that a session uses.
    entries: [ cpu, sleep, block, durability, stacks ]
  - name: counter
    type: enum
    doc: A performance counter.
    entries: [ cycles, instructions, cache-references, cache-misses, branches, branch-misses,
      page-faults, minor-faults, major-faults, context-switches, cpu-clock ]
  - name: hook-state
    type: enum
    name-prefix: iospan-hook-
    doc: A hook is idle if no session needs it or its module is not loaded.
    entries: [ idle, attached, missing ]
  - name: amount
    type: struct
    doc: So much of a stage (in ns), a counter or a state.  Packed, twelve bytes.
    members:
      - { name: id, type: u32 }
      - { name: value, type: u64 }
  - name: bucket
    type: struct
    doc: How many values lay from low-ns up to, but not including, high-ns.
    members:
      - { name: low-ns, type: u64 }
      - { name: high-ns, type: u64 }
      - { name: count, type: u64 }

attribute-sets:
  - name: iospan
    attributes:
      - name: pad
        type: pad
      - name: call
        type: nest
        nested-attributes: call
        multi-attr: true
        doc: A call that has returned.
      - name: durability
        type: nest
        nested-attributes: durability
        multi-attr: true
        doc: What became of a write's data.
      - name: span
        type: nest
        nested-attributes: span
        multi-attr: true
        doc: An application span that has closed.
      - name: id
        type: u64
        doc: Of a request, a stage or an I/O.
      - name: op
        type: u32
        enum: op
      - name: flags
        type: u32
        enum: call-flags
      - name: pid
        type: u32
      - name: tid
        type: u32
      - name: ns-pid
        type: u32
        doc: The pid in its own namespace, if that differs.
      - name: comm
        type: string
      - name: cgroup
        type: string
      - name: path
        type: string
        doc: As the caller knew it at the time of the call.
      - name: device
        type: string
        doc: The kernel's name, such as dm-0.
      - name: filesystem
        type: string
      - name: dev
        type: u32
        doc: As st_dev.
      - name: inode
        type: u64
      - name: offset
        type: u64
      - name: bytes
        type: u64
        doc: Asked for in a call; written in totals.
      - name: result
        type: s64
        doc: What the call returned.
      - name: start-ns
        type: u64
      - name: latency-ns
        type: u64
      - name: stage
        type: binary
        struct: amount
        multi-attr: true
        doc: Time by stage number.  The values never overlap.
      - name: segment
        type: binary
        struct: amount
        multi-attr: true
        doc: Stages in the order that they happened, from start-ns.
      - name: segments-omitted
        type: u32
        doc: How many of the last segments are left out.
      - name: waker
        type: nest
        nested-attributes: waker
        multi-attr: true
        doc: Who ended a sleep.
      - name: index
        type: u32
        doc: Of a segment.
      - name: culprit
        type: nest
        nested-attributes: culprit
        doc: Who made the wait long.
      - name: how
        type: string
        doc: What the culprit did, in plain words.
      - name: link
        type: u32
        enum: link
      - name: self
        type: flag
        doc: The program is slowing itself.
      - name: io
        type: nest
        nested-attributes: io
        multi-attr: true
        doc: A block I/O, at the bottom device.
      - name: ios-omitted
        type: u32
      - name: io-op
        type: u32
        enum: io-op
      - name: fua
        type: flag
      - name: top-device
        type: string
        doc: The device that was submitted to, if it differs.
      - name: sector
        type: u64
        doc: In 512 bytes, from the start of the disk.
      - name: queued-ns
        type: u64
      - name: issued-ns
        type: u64
      - name: completed-ns
        type: u64
      - name: error
        type: u32
        doc: A positive errno.
      - name: frame
        type: string
        multi-attr: true
        doc: A kernel function, innermost first.
      - name: counter
        type: binary
        struct: amount
        multi-attr: true
        doc: By enum counter.
      - name: current
        type: binary
        struct: amount
        doc: The stage that a call is in, and for how long.
      - name: state
        type: u32
        enum: state
      - name: written-ns
        type: u64
      - name: durable-ns
        type: u64
      - name: trigger
        type: u32
        enum: trigger
      - name: triggered-by
        type: nest
        nested-attributes: task
        doc: Who started the writeback.
      - name: committer
        type: nest
        nested-attributes: task
        doc: Who committed the metadata.
      - name: span-id
        type: u64
        doc: Never 0.
      - name: parent-span-id
        type: u64
      - name: trace-id
        type: binary
        checks: { exact-len: 16 }
        doc: W3C trace id.
      - name: name
        type: string
      - name: category
        type: string
        checks: { max-len: 31 }
      - name: arg
        type: nest
        nested-attributes: arg
        multi-attr: true
      - name: value
        type: string
        checks: { max-len: 63 }
      - name: self-ns
        type: u64
        doc: A span's time outside its children.
      - name: parent
        type: string
        doc: The name of the parent stage.
      - name: summary
        type: string
        doc: The stage in plain words.
      - name: meaning
        type: string
      - name: events
        type: string
        doc: The kernel events that measure the stage.
      - name: advice
        type: string
        doc: What to try when the stage dominates.
      - name: clocks
        type: u32
        enum: clocks
        doc: None if the stage only groups others.
      - name: session
        type: string
        checks: { max-len: 31 }
      - name: persistent
        type: flag
        doc: The session outlives its socket.
      - name: slower-ns
        type: u64
        doc: Calls at or over this are retained; 10 ms by default.
      - name: categories
        type: u32
        enum: categories
        doc: All by default.
      - name: counters
        type: u32
        enum: counter
        enum-as-flags: true
      - name: ring-bytes
        type: u32
        checks: { min: 65536, max: 1073741824 }
        doc: By default 2 MiB if persistent, or else 16 MiB and growing with what is unread.
      - name: filter-pid
        type: u32
        multi-attr: true
        doc: In the sender's namespace, with descendants.
      - name: filter-comm
        type: string
      - name: filter-cgroup
        type: string
        doc: A subtree, such as /db.
      - name: filter-path
        type: string
        doc: Absolute and canonical; a file or a subtree.
      - name: filter-dev
        type: u32
        multi-attr: true
        doc: A superblock's, a partition's or a disk's, as st_dev.
      - name: filter-ops
        type: u32
        enum: op
        enum-as-flags: true
      - name: filter-clear
        type: flag
        doc: Remove every filter, before those given apply.
      - name: mute-pid
        type: u32
        multi-attr: true
        doc: A process to ignore, in the sender's namespace.
      - name: now-ns
        type: u64
      - name: retained
        type: u64
        doc: Call records ever written.
      - name: waiting
        type: u64
        doc: Retained writes with no durability record yet.
      - name: cursor
        type: u64
        doc: In the stream of call and durability records; 0 at first.
      - name: span-cursor
        type: u64
        doc: In the stream of span records; 0 at first.
      - name: missed
        type: u64
        doc: Records that were overwritten unread.
      - name: keys
        type: u32
        enum: key
        enum-as-flags: true
        doc: By default all, band and culprit.
      - name: key
        type: u32
        enum: key
      - name: other
        type: flag
        doc: The row for all that have no row.
      - name: calls
        type: u64
      - name: errors
        type: u64
      - name: max-ns
        type: u64
      - name: bucket
        type: binary
        struct: bucket
        multi-attr: true
        doc: Empty ones are left out.
      - name: state-bytes
        type: binary
        struct: amount
        multi-attr: true
        doc: By enum state.
      - name: busy-ns
        type: u64
        doc: Time during which a disk had I/O.
      - name: queue-ns
        type: u64
        doc: Time that a disk's I/Os waited to be issued.
      - name: version
        type: string
      - name: memory-bytes
        type: u64
      - name: hook
        type: nest
        nested-attributes: hook
        multi-attr: true
      - name: hook-state
        type: u32
        enum: hook-state
      - name: loss
        type: nest
        nested-attributes: loss
        multi-attr: true
      - name: count
        type: u64
      - name: thread
        type: string
        doc: A culprit's thread's name, where comm is its process's.
      - name: cause
        type: u32
        enum: cause
      - name: doing
        type: nest
        nested-attributes: doing
        doc: The work that was in the way.
      - name: via
        type: nest
        nested-attributes: relative
        multi-attr: true
        doc: A link between the caller and its culprit, nearest first.
      - name: spawner
        type: nest
        nested-attributes: relative
        doc: The parent of a short-lived process.
      - name: other-wait
        type: binary
        struct: amount
        multi-attr: true
        doc: More time that a culprit is behind, beside its longest wait.
      - name: traits
        type: u32
        enum: traits
      - name: submit-ns
        type: u64
        doc: How long io_uring or AIO requests kept the threads that submitted them asleep.
  - name: call
    subset-of: iospan
    attributes:
      - name: id
      - name: op
      - name: flags
      - name: pid
      - name: tid
      - name: ns-pid
      - name: comm
      - name: cgroup
      - name: path
      - name: device
      - name: filesystem
      - name: dev
      - name: inode
      - name: offset
      - name: bytes
      - name: result
      - name: start-ns
      - name: latency-ns
      - name: stage
      - name: segment
      - name: segments-omitted
      - name: waker
      - name: culprit
      - name: io
      - name: ios-omitted
      - name: submit-ns
      - name: frame
      - name: counter
      - name: span-id
      - name: trace-id
      - name: name
  - name: durability
    subset-of: iospan
    attributes:
      - name: id
      - name: state
      - name: error
      - name: link
      - name: written-ns
      - name: durable-ns
      - name: segment
      - name: trigger
      - name: triggered-by
      - name: committer
      - name: io
      - name: ios-omitted
  - name: span
    subset-of: iospan
    attributes:
      - name: span-id
      - name: parent-span-id
      - name: trace-id
      - name: name
      - name: category
      - name: arg
      - name: pid
      - name: tid
      - name: comm
      - name: cgroup
      - name: start-ns
      - name: latency-ns
      - name: self-ns
      - name: calls
      - name: bytes
      - name: counter
  - name: waker
    subset-of: iospan
    attributes:
      - name: index
      - name: pid
      - name: comm
  - name: culprit
    subset-of: iospan
    attributes:
      - name: pid
      - name: comm
      - name: cgroup
      - name: how
      - name: link
      - name: self
      - name: stage
      - name: ns-pid
      - name: tid
      - name: thread
      - name: cause
      - name: doing
      - name: via
      - name: spawner
      - name: other-wait
      - name: traits
  - name: doing
    subset-of: iospan
    attributes:
      - name: name
      - name: path
      - name: device
      - name: dev
      - name: bytes
  - name: relative
    subset-of: iospan
    attributes:
      - name: pid
      - name: comm
      - name: how
  - name: io
    subset-of: iospan
    attributes:
      - name: id
      - name: io-op
      - name: fua
      - name: device
      - name: sector
      - name: top-device
      - name: bytes
      - name: link
      - name: queued-ns
      - name: issued-ns
      - name: completed-ns
      - name: error
      - name: pid
      - name: comm
  - name: task
    subset-of: iospan
    attributes:
      - name: pid
      - name: comm
      - name: cgroup
  - name: arg
    subset-of: iospan
    attributes:
      - name: name
      - name: value
  - name: hook
    subset-of: iospan
    attributes:
      - name: name
      - name: hook-state
      - name: meaning
  - name: loss
    subset-of: iospan
    attributes:
      - name: name
      - name: meaning
      - name: count
  - name: model
    doc: Not a subset, since it gives flags another meaning.  The numbers are the same.
    attributes:
      - { name: id, value: 5, type: u64 }
      - { name: flags, value: 7, type: u32, enum: stage-flags }
      - { name: name, value: 54, type: string }
      - { name: parent, value: 59, type: string }
      - { name: summary, value: 60, type: string }
      - { name: meaning, value: 61, type: string }
      - { name: events, value: 62, type: string }
      - { name: advice, value: 63, type: string }
      - { name: clocks, value: 64, type: u32, enum: clocks }

operations:
  list:
    - name: model-get
      doc: The stages, a message each, parents first.
      attribute-set: model
      dump:
        reply:
          attributes: [ id, name, parent, summary, meaning, events, advice, clocks, flags ]
    - name: request-get
      doc: >-
        Retained requests, by rising id, each with its durability as it stands now.  One
        that is not retained is ENOENT.
      attribute-set: iospan
      do:
        request:
          attributes: [ session, id ]
        reply: &request
          attributes: [ id, op, flags, pid, tid, ns-pid, comm, cgroup, path, device, filesystem,
            dev, inode, offset, bytes, result, start-ns, latency-ns, stage, segment,
            segments-omitted, waker, culprit, io, ios-omitted, submit-ns, frame, counter, span-id,
            trace-id, name, durability ]
      dump:
        request:
          attributes: [ session ]
        reply: *request
    - name: session-new
      doc: >-
        Start a session, and reply once its hooks are attached.  Unless persistent, it ends
        with the socket, which follows it, and its name defaults to a fresh one.
      attribute-set: iospan
      do:
        request:
          attributes: [ session, persistent, ring-bytes, mute-pid, slower-ns, categories,
            counters, filter-pid, filter-comm, filter-cgroup, filter-path, filter-dev,
            filter-ops ]
        reply:
          attributes: [ session ]
    - name: session-set
      doc: Change the settings that are given.
      attribute-set: iospan
      do:
        request:
          attributes: [ session, filter-clear, slower-ns, categories, counters, filter-pid,
            filter-comm, filter-cgroup, filter-path, filter-dev, filter-ops ]
    - name: session-del
      doc: End a session.
      attribute-set: iospan
      do:
        request:
          attributes: [ session ]
    - name: session-get
      doc: A session's settings, counts and losses, and the cursors of its next records.
      attribute-set: iospan
      do:
        request:
          attributes: [ session ]
        reply: &session
          attributes: [ session, persistent, slower-ns, categories, counters, filter-pid,
            filter-comm, filter-cgroup, filter-path, filter-dev, filter-ops, ring-bytes,
            start-ns, now-ns, calls, retained, waiting, cursor, span-cursor, loss ]
      dump:
        reply: *session
    - name: session-follow
      doc: >-
        Until it closes, the socket gets notify, and the session ignores the sender's
        process and the muted ones.
      attribute-set: iospan
      do:
        request:
          attributes: [ session, mute-pid ]
    - name: session-finish
      doc: >-
        A session that is not persistent takes no more requests, and each write that still
        waits yields a durability record of its present state.
      attribute-set: iospan
      do:
        request:
          attributes: [ session ]
    - name: record-get
      doc: >-
        The records after the cursors, and the cursors for the next dump.  A dump may end
        before the records do: ask again until it brings none.
      attribute-set: iospan
      dump:
        request:
          attributes: [ session, cursor, span-cursor ]
        reply:
          attributes: [ cursor, span-cursor, missed, call, durability, span ]
    - name: totals-get
      doc: Totals since the start of the session, a message a row.
      attribute-set: iospan
      dump:
        request:
          attributes: [ session, keys ]
        reply:
          attributes: [ key, other, start-ns, now-ns, calls, bytes, errors, latency-ns, max-ns,
            stage, bucket, pid, comm, cgroup, path, dev, inode, offset, device, op, name, how,
            link, self, busy-ns, queue-ns, state-bytes, trigger, ns-pid, tid, thread, cause, doing,
            via, spawner, traits, submit-ns ]
    - name: inflight-get
      doc: The calls that have not returned, each with its age as latency-ns.
      attribute-set: iospan
      dump:
        request:
          attributes: [ session ]
        reply:
          attributes: [ id, op, flags, pid, tid, ns-pid, comm, cgroup, path, device, filesystem,
            dev, inode, offset, bytes, start-ns, latency-ns, stage, segment, segments-omitted,
            waker, culprit, io, ios-omitted, submit-ns, frame, counter, span-id, trace-id, name,
            current ]
    - name: status-get
      doc: The module's version, memory, hooks and losses.
      attribute-set: iospan
      do:
        reply:
          attributes: [ version, memory-bytes, categories, hook, loss ]
    - name: span-open
      doc: >-
        Open a span on the sender's thread.  The trace and the parent default to those of
        the enclosing span.  ESRCH means that there is no session.
      attribute-set: iospan
      do:
        request:
          attributes: [ span-id, name, category, arg, trace-id, parent-span-id ]
    - name: span-close
      doc: Close a span and those inside it.
      attribute-set: iospan
      do:
        request:
          attributes: [ span-id ]
    - name: span-detach
      doc: Take the innermost span off the sender's thread; it stays open.
      attribute-set: iospan
      do:
        request:
          attributes: [ span-id ]
    - name: span-attach
      doc: Put a span that the same process detached on the sender's thread.
      attribute-set: iospan
      do:
        request:
          attributes: [ span-id ]
    - name: notify
      doc: >-
        Unicast to followers when there is something to read or the session has ended; again
        for newer records once the socket has taken it, or has dumped record-get.
      attribute-set: iospan
      event:
        attributes: [ session ]
