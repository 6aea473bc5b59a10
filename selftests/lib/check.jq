# SPDX-License-Identifier: GPL-2.0
#
# The vocabulary of check and query.  A comparison yields true, or says what it saw.

def holds(condition; $wanted): if condition then true else "got \(tojson), wanted \($wanted)" end;
def is($wanted): holds(. == $wanted; $wanted | tojson);
# To jq, null is less than any number.
def both_numbers($other): type == "number" and ($other | type) == "number";
def at_least($low): holds(both_numbers($low) and . >= $low; "at least \($low)");
def at_most($high): holds(both_numbers($high) and . <= $high; "at most \($high)");
def within($percent; $wanted):
	holds(both_numbers($wanted) and (. - $wanted | fabs) <= $wanted * $percent / 100;
	      "\($wanted) within \($percent)%");
def when(condition; test): if condition then test else true end;

# Whatever is claimed of nothing is true, so jq's own "all" gives way to these.
def some($what): if length > 0 then . else error("there are no \($what)") end;
def all(values; condition): [values] | some("values for \"all\"") | any(condition | not) | not;
def all(condition): all(.[]; condition);
def all: all(.);

def total(values): reduce values as $value (0; . + $value);
def median: sort | .[length / 2 | floor];
def requests: map(select(.type == "request"));
def writes: map(select(.type == "request" and .op == "write"));
def syncs: map(select(.type == "request" and .op != "write"));
def summary: map(select(.type == "summary")) | some("summaries") | last;

# From objects that have stages, to [{key: stage, value: percent of all their time}], largest first.
def shares:
	reduce (.[].stages // {} | to_entries[]) as $stage ({}; .[$stage.key] += $stage.value)
	| some("stages") | total(.[]) as $all | map_values(100 * . / $all) | to_entries | sort_by(-.value);
def share($stage): total(shares[] | select(.key == $stage).value);
# How much of these requests' time in a stage belongs to those that meet a condition.
def percent_of($stage; condition):
	100 * total(.[] | select(condition) | .stages[$stage] // 0) / total(.[].stages[$stage] // 0);

# What must be true of any request.
def adds_up:
	.latency_ns as $latency | total(.stages[]) | is($latency);

def judge($claim; test):
	(try [test] catch ["error: \(.)"]) | map(select(. != true)) as $faults
	| if length == 0 then "wrong: \($claim): nothing to judge"
	  elif $faults == [] then empty
	  else "wrong: \($claim): \($faults[0] | tostring | .[:600]) (\($faults | length) of \(length))"
	  end;
def verdict: if . == [] then empty else join("\n") + "\n" | halt_error(1) end;
