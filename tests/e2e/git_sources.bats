#!/usr/bin/env bats
# An agent on a git URL. However it fails, the clone, the workspace and the login leave no trace.

load helpers

PASSWORD=made-up-password

setup() {
	setup_scratch
	make_repo "$SCRATCH/served/lib"
	git -C "$SCRATCH/served/lib" config uploadpack.allowFilter true
	git -C "$SCRATCH/served/lib" tag v1
	FILE_URL=file://$SCRATCH/served/lib
}

teardown() {
	rm -rf "$SCRATCH/served"
	teardown_scratch
}

serve() {
	"$PADDOCK_TESTS/fixtures/git-server" "$SCRATCH/served" "$SCRATCH/port" "ann:$PASSWORD" \
		>/dev/null 2>&1 3>&- &
	await test -e "$SCRATCH/port"
	HOST=127.0.0.1:$(cat "$SCRATCH/port")
	HTTP_URL=http://ann:$PASSWORD@$HOST/lib
}

# An agent that failed keeps its row and its recording, and nothing else.
leftovers() {
	find "$PADDOCK_HOME" -mindepth 2 -not -path '*/recordings/*' \
		-not \( -regex '.*/agents/[0-9]*' -empty \)
}
assert_nothing_left() { assert_equal "$(leftovers)" ''; }

fetchers() { pgrep -f "git.*($PADDOCK_HOME|$HOST)"; }
no_fetchers() { ! fetchers; }

# Leaves the agent NAME in the middle of its fetch.
stall() {
	rm -f "$SCRATCH/served/stalled"
	touch "$SCRATCH/served/stall"
	paddock run --headless --name "$1" --with "$HTTP_URL" -- true >"$SCRATCH/output" 2>&1 3>&- &
	CLIENT=$!
	await test -e "$SCRATCH/served/stalled"
}

@test "a URL is found at /workspace/NAME, and its login goes nowhere" {
	serve
	run -0 paddock run --name a --with "$HTTP_URL" --with . --ref v1 -- sh -c \
		"pwd; git log --format=%s; echo four >>README; cat /proc/*/environ /proc/*/cmdline .git/config 2>&1 |
		grep -ac '${PASSWORD%?}[d]'; ls $REPO/README"
	assert_equal "$output" $'/workspace/lib\nFirst commit\n0\n'"$REPO/README"
	assert_contains "$(paddock diff a)" +four
	paddock resource add part "$FILE_URL" --subpath src
	assert_equal "$(paddock run --with part -- sh -c 'pwd; ls -A' | xargs)" '/workspace/part main.c'
	assert_equal "$(ls -A "$PADDOCK_HOME/tmp")" ''
	refute_contains "$(paddock log --json && paddock ls --json)" "$PASSWORD"
	run -1 grep -rl "$PASSWORD" "$PADDOCK_HOME" "$HOME"
}

@test "a bad ref, subpath or login is named, and leaves nothing" {
	serve
	for url in "$FILE_URL" "$HTTP_URL"; do
		run -125 paddock run --with . --with "$url" --ref v2 -- true
		assert_contains "$output" 'no branch, tag or commit v2'
		refute_contains "$output" "$PASSWORD"
		assert_nothing_left
		run -125 paddock run --with "$url" --subpath docs -- true
		assert_contains "$output" 'there is no docs'
		assert_nothing_left
	done
	run -125 paddock run --with "http://$HOST/lib" -- true
	assert_contains "$output" 'credential helper'
	assert_nothing_left
}

@test "a failure at any step is the error that is shown, and leaves nothing" {
	for point in 'remote.*' 'workspace.*'; do
		for ((step = 1; ; step++)); do
			# A worker has the environment of the command that asked for it.
			PADDOCK_FAULT="$point@$step=EIO" run paddock run --detach --name "n$step" \
				--with "$FILE_URL" -- sleep 600
			((status != 0)) || break
			assert_contains "$output" 'Input/output error'
			assert_nothing_left
		done
		((step > 5))
		paddock quit
		rm -r "$PADDOCK_HOME"
	done
}

@test "a full disk is named, and leaves nothing" {
	head -c 3000000 /dev/urandom >"$SCRATCH/served/lib/large"
	git -C "$SCRATCH/served/lib" add large
	git -C "$SCRATCH/served/lib" commit -qm large
	mkdir -p "$PADDOCK_HOME"
	export -f leftovers
	# The disk fills during the fetch, during the checkout, and after them.
	for size in 2m 5m 8m; do
		# shellcheck disable=SC2016
		run -0 unshare -Urm bash -c 'mount -t tmpfs -o "size=$1,mode=700" none "$PADDOCK_HOME" || exit
			paddock run --strategy "${STRATEGY:-auto}" --with "$2" -- true
			echo "exit $? left [$(leftovers)]"; paddock quit' \
			- "$size" "$FILE_URL"
		assert_contains "$output" "No space left on device"
		assert_contains "$output" 'exit 125 left []'
	done
}

@test "stop, quit and a cancelled command end the fetch and remove the clone" {
	serve
	for ending in stop quit cancel; do
		stall "$ending"
		assert_equal "$(stat -c %a "$PADDOCK_HOME"/tmp/* | uniq)" 700
		assert_contains "$(agent_field "$ending" reason)" 'fetching lib'
		refute_contains "$(ps -o args= -p "$(fetchers | paste -sd,)")" "$PASSWORD"
		case $ending in
		stop) paddock stop stop ;;
		quit) paddock quit ;;
		cancel) kill -TERM "$CLIENT" ;;
		esac
		wait "$CLIENT" || true
		no_fetchers
		assert_nothing_left
	done
}

@test "after SIGKILL the next command removes the clone" {
	serve
	for victim in worker supervisor; do
		stall "$victim"
		kill -KILL "$(agent_field "$victim" "${victim}_pid")"
		wait "$CLIENT" || true
		await no_fetchers
		assert_equal "$(agent_field "$victim" state)" crashed
		assert_nothing_left
	done
}
