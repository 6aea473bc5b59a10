# SPDX-License-Identifier: GPL-2.0
#
# awk -v into=DIRECTORY -f examples.awk FILE...: writes each example of the manual to a file
# called PAGE-LINE.KIND, and prints that name.  Examples are the literal blocks of .rst, the
# fenced ones of .md, the indented lines in the comments of .c, and commands quoted in the text.
#
#   c         a whole program            sh        commands, without their prompts and output
#   fragment  statements of C            quoted    one command from the text
#   yml       settings for Prometheus    synopsis  a command with placeholders
#   host      for a development machine  text      a diagram, or output

function save(kind, text, line,    page) {
	page = source
	sub(/.*\//, "", page)
	sub(/\..*/, "", page)
	printf "%s", text > (into "/" page "-" line "." kind)
	close(into "/" page "-" line "." kind)
	print page "-" line "." kind
}

function has_placeholder(text) {
	gsub(/[A-Za-z0-9_]+=[^ \n]*|\$\(?[A-Za-z_]+|#[^\n]*|'[^']*'|"[^"]*"/, "", text)
	return text ~ /[ [=:][A-Z][A-Z_]+([] ,.\n]|$)|\[-/
}

function kind_of(text) {
	if (text ~ /int main\(/)
		return "c"
	if (text ~ /iospan_[a-z_]+\(.*;/)
		return "fragment"
	if (text ~ /(^|\n)scrape_configs:/)
		return "yml"
	if (text ~ /(^|\n)(sudo )?(make|apt|apt-get|dpkg|dkms|git|mokutil|systemctl|\.ci\/run|selftests\/[^ ]*)[ \n]/)
		return "host"
	if (text !~ /(^|\n|[;|] |while |if |sudo )[ \t]*(iospan [-a-z]|(ynl|cc|jq|perf|bpftrace|modprobe) )/)
		return "text"
	return has_placeholder(text) ? "synopsis" : "sh"
}

# Where there are prompts, the other lines are output.
function commands_of(text,    lines, n, i, commands, goes_on) {
	if (text !~ /(^|\n)\$ / && text !~ /^# (iospan|modprobe|insmod|perf|bpftrace|echo) /)
		return text
	n = split(text, lines, "\n")
	for (i = 1; i <= n; i++) {
		if (!sub(/^[$#] /, "", lines[i]) && !goes_on)
			continue
		commands = commands lines[i] "\n"
		goes_on = lines[i] ~ /[\\|]$/
	}
	return commands
}

function end_block() {
	block = commands_of(block)
	if (block ~ /[^\n]/)
		save(kind_of(block), block, start)
	block = ""
	inside = margin = 0
}

function add(line) {
	if (block == "")
		start = FNR
	if (block != "" || line != "")
		block = block line "\n"
}

# A quotation may go on over a line's end.
function quote(paragraph,    command) {
	while (match(paragraph, /`iospan [-a-z][^`]*`/)) {
		command = substr(paragraph, RSTART + 1, RLENGTH - 2)
		paragraph = substr(paragraph, RSTART + RLENGTH)
		gsub(/  +/, " ", command)
		if (!has_placeholder(command) && !seen[command]++)
			save("quoted", command "\n", FNR "." ++quotations)
	}
}

function end_page() { end_block(); quote(prose); prose = "" }

FNR == 1 { end_page(); source = FILENAME }

source ~ /\.c$/ {
	if (sub(/^ \*\t/, ""))
		add($0)
	else
		end_block()
	next
}

source ~ /\.md$/ && /^```/ {
	if (inside)
		end_block()
	else
		inside = 1
	next
}

source ~ /\.md$/ && inside { add($0); next }

{ depth = match($0, /[^ ]/) }

inside && (!depth || depth > parent) {
	if (!margin && $0 !~ /^ *:[a-z-]+:/)
		margin = depth
	if (margin)
		add(substr($0, margin))
	next
}

inside { end_block() }

source ~ /\.rst$/ && (/^ *\.\. (code|code-block)::/ || /::$/ && !/^ *\.\. /) {
	inside = 1
	parent = match($0, /^ *([-*]|#\.) /) ? RLENGTH + 1 : depth
}

depth { prose = prose " " $0; next }
{ quote(prose); prose = "" }

END { end_page() }
