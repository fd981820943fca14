#!/usr/bin/env bats
# The supervisor's life, its socket and its store.
# shellcheck disable=SC2016,SC2154

load helpers

@test "commands that race to start a supervisor get one" {
	local n pids=()
	for n in 1 2 3 4 5 6; do
		start_agent "racer$n" sleep "$MARK" &
		pids+=($!)
	done
	for n in "${pids[@]}"; do wait "$n"; done
	assert_equal "$(paddock ls --json | jq -c '[length, (map(.session) | unique)]')" '[6,[1]]'
	for n in $(paddock ls --json | jq '.[].worker_pid'); do ps -o ppid= -p "$n"; done >"$SCRATCH/parents"
	assert_equal "$(sort -u "$SCRATCH/parents" | xargs)" "$(agent_field racer1 supervisor_pid)"
}

@test "it leaves when no agent runs and no client is attached" {
	finish_agent brief true
	await nothing_survives
	[[ ! -e $PADDOCK_HOME/socket ]]
	assert_equal "$(sqlite3 "$PADDOCK_HOME/paddock.db" 'PRAGMA journal_mode; SELECT ending FROM sessions' | xargs)" 'wal finished'
}

@test "the socket admits only its owner" {
	start_agent keeper sleep "$MARK"
	assert_equal "$(stat -c %a "$PADDOCK_HOME" "$PADDOCK_HOME/socket" | xargs)" '700 600'
	((EUID == 0)) || return 0
	# Even with the modes opened, another user is hung up on before hello is answered.
	chmod 711 "$PADDOCK_HOME"
	chmod 666 "$PADDOCK_HOME/socket"
	cd "$PADDOCK_HOME"
	local hello='import socket, struct
s = socket.socket(socket.AF_UNIX); s.connect("socket")
try: s.send(struct.pack("<4I", 0, 1, 0, 0)); print(len(s.recv(99)) > 0)
except ConnectionError: print(False)'
	assert_equal "$(python3 -c "$hello")" True
	assert_equal "$(setpriv --reuid nobody python3 -c "$hello")" False
}

@test "a client of another protocol version is told so, and can still quit" {
	start_agent keeper sleep "$MARK"
	PADDOCK_FAULT=client.version=EPROTO run -1 paddock ls
	assert_contains "$output" 'protocol version 1'
	assert_contains "$output" 'paddock quit'
	PADDOCK_FAULT=client.version=EPROTO run -0 paddock quit
	assert_contains "$output" 'Killed 1 agent: keeper.'
	nothing_survives
}

@test "garbage on the socket costs only that connection" {
	start_agent keeper sleep "$MARK"
	cd "$PADDOCK_HOME"
	python3 -c 'import socket, struct
for payload in (b"\xff" * 64, b"short", struct.pack("<4I", 3, 17, 0, 0) + b"abc"):
    s = socket.socket(socket.AF_UNIX); s.connect("socket"); s.send(payload); s.shutdown(socket.SHUT_WR)
    while s.recv(999): pass'
	assert_contains 'working idle' "$(agent_field keeper state)"
}

@test "a long or relative state directory works" {
	run -0 env PADDOCK_HOME="../$(printf 'long%.0s' {1..40})" paddock run -- echo fine
	assert_equal "$output" fine
}

@test "secret values reach the agent, but no argv, log or file" {
	local secret=s3cr3t-$RANDOM$RANDOM
	BY_NAME=$secret-a paddock run --name spy --env BY_NAME --env "API_TOKEN=$secret-b" --env MODE=fast -- \
		sh -c 'echo "${#BY_NAME} ${#API_TOKEN} $MODE"; read -r _' >/dev/null 2>&1 3>&- &
	await_output spy "^$((${#secret} + 2)) $((${#secret} + 2)) fast"
	refute_contains "$(ps -ww -eo args)" "$secret"
	refute_contains "$(tr '\0' ' ' <"/proc/$(agent_field spy supervisor_pid)/environ")" "$secret"
	paddock quit
	run -1 grep -rl "$secret" "$PADDOCK_HOME"

	run -1 paddock resume spy --detach
	assert_contains "$output" 'which paddock does not store'
	BY_NAME=x API_TOKEN=yy paddock resume spy --detach
	await_output spy '^1 2 fast'
}

@test "neither it nor a worker pays for libgit2" {
	start_agent writer sh -c "echo change >README; echo written; sleep $MARK"
	await eval '(($(agent_field writer files) == 1))'
	for process in supervisor_pid worker_pid; do
		run cat "/proc/$(agent_field writer "$process")/maps"
		assert_contains "$output" libevent
		refute_contains "$output" libgit2
	done
}

@test "it takes no more agents than it has descriptors for" {
	ulimit -n 70
	paddock run --detach --count 3 -- sleep "$MARK"
	run -1 paddock run --detach -- sleep "$MARK"
	assert_contains "$output" 'cannot run more than 3 agents at once with this limit on open files'
}

@test "out of descriptors, it lets a client wait and does not spin" {
	start_agent keeper sleep "$MARK"
	local supervisor lister
	supervisor=$(agent_field keeper supervisor_pid)
	sleeps() { awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$supervisor/status"; }
	prlimit --pid "$supervisor" --nofile=3:
	paddock ls >"$SCRATCH/listed" &
	lister=$!
	has_slept() { (($(sleeps) >= $1)); }
	await has_slept $(($(sleeps) + 8))
	[[ ! -s $SCRATCH/listed ]]
	prlimit --pid "$supervisor" --nofile=256:
	wait "$lister"
	assert_contains "$(cat "$SCRATCH/listed")" keeper
}
