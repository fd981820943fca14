# Every connection here ends at a loopback server that the scenario starts, and no name but
# localhost is ever looked up: the others are denied first, or their lookup is made to fail.

# shellcheck disable=SC2030,SC2031 # each scenario has its own environment
load helpers

setup() {
	setup_scratch
	mkdir "$SCRATCH/web"
	"$BATS_TEST_DIRNAME/../fixtures/web-server" "$SCRATCH/web" >/dev/null 2>&1 3>&- &
	SERVER=$!
	await test -s "$SCRATCH/web/port"
	PORT=$(<"$SCRATCH/web/port")
	HERE=127.0.0.1:$PORT
	# Through the proxy, though the address is the sandbox's own.
	GET="curl -sS --noproxy ''"
}

teardown() {
	kill "$SERVER" 2>/dev/null || true
	teardown_scratch
}

# inside [--OPTION=VALUE...] SCRIPT
inside() { paddock run --headless "${@:1:$#-1}" -- sh -c "${!#}"; }
net_log() { log_events '.event == "net"' | jq -r .message; }
asks() { [[ $(agent_field "$1" question) == "$2" ]]; }
nothing_was_served() { [[ ! -e $SCRATCH/web/requests ]] || fail "$(<"$SCRATCH/web/requests")"; }

@test "an allowed host port appears inside, and is reached by the proxy and through a tunnel" {
	run -0 inside --allow="$HERE" "curl -sS $HERE/direct localhost:$PORT/named
		$GET $HERE/one $HERE/two; $GET -p $HERE/tunnel; $GET 0x7f.1:$PORT/odd"
	assert_equal "$output" "$(printf 'served /%s\n' direct named one two tunnel odd)"
	assert_contains "$(net_log)" "allowed $HERE: it is listed"
}

@test "a loopback rule without a port opens 80 and 443 inside, whoever the operator is" {
	run -0 inside --net=none --allow=127.0.0.1 "awk '\$4 == \"0A\" { print \$2 }' /proc/net/tcp | sort"
	assert_equal "$output" $'0100007F:0050\n0100007F:01BB'
}

@test "large bodies cross whole in both directions" {
	local sum
	sum=$(curl -sS "$HERE/big" | cksum)
	run -0 inside --allow="$HERE" "curl -sS $HERE/big | tee /tmp/big | cksum
		$GET --data-binary @/tmp/big $HERE | cksum; $GET -p --data-binary @/tmp/big $HERE | cksum"
	assert_equal "$output" "$sum"$'\n'"$sum"$'\n'"$sum"
}

@test "a response is passed on as it comes" {
	start_agent reader --allow="$HERE" sh -c "$GET -N $HERE/stream"
	await_output reader first
	touch "$SCRATCH/web/go"
	await_state reader "done"
	await_output reader last
}

@test "a name for a loopback address is refused unless that address is allowed too" {
	run -0 inside --allow="localhost:$PORT" "$GET -i localhost:$PORT"
	assert_contains "$output" "403 Forbidden"
	assert_contains "$output" "resolves to a loopback address, which needs its own --allow $HERE"
	nothing_was_served
	run -0 inside --allow="localhost:$PORT" --allow="$HERE" "$GET localhost:$PORT/both"
	assert_contains "$output" "served /both"
}

@test "listed denies, none has no proxy, and open shares the network" {
	run -0 inside --net=listed "$GET $HERE; curl -s $HERE || echo unreachable"
	assert_equal "$output" "paddock: denied $HERE: it is not listed"$'\nunreachable'
	run -0 inside --net=none "env | grep -i _proxy; curl -s $HERE || echo unreachable"
	assert_equal "$output" unreachable
	nothing_was_served
	start_agent wide --net=open sh -c "curl -sS $HERE/open; exec sleep $MARK"
	await_output wide "served /open"
	assert_equal "$(agent_field wide open_network)" true
}

@test "the console asks: once asks again, deny is a 403, and always lasts for the repository" {
	open_console 100 24
	start_agent asker sh -c "for i in 1 2; do $GET $HERE/\$i; done; exec sleep $MARK"
	await_screen "asker asks for $HERE"
	assert_equal "$(agent_field asker state)" waiting
	nothing_was_served
	press y
	await_output asker "served /1"
	await asks asker "$HERE"
	await_screen "asker asks for $HERE"
	press N
	await_output asker "the operator denied it"
	await_state asker idle

	start_agent second sh -c "$GET $HERE/3"
	await_screen "second asks for $HERE"
	press Enter
	await_screen 'C-q to answer'
	press C-q
	tmx resize-window -x 60
	await_screen '^ y once +Y always +N deny'
	press Y
	await_output second "served /3"
	paddock quit
	run -0 inside "$GET $HERE/4"
	assert_equal "$output" "served /4"
	make_repo "$SCRATCH/other"
	run -0 inside --with="$SCRATCH/other" "$GET $HERE/5"
	assert_contains "$output" "denied $HERE"
}

@test "closing the console denies an open question, and the denial is shown on return" {
	open_console 120 24
	start_agent asker sh -c "$GET $HERE; exec sleep $MARK"
	await asks asker "$HERE"
	tmx kill-server
	await_output asker "no console is attached"
	assert_contains "$(net_log)" "denied $HERE"
	open_console 120 24
	await_screen "denied while you were away: $HERE"
	nothing_was_served
}

@test "a flood of hosts does not flood the log" {
	export PADDOCK_FAULT=net.lookup=ENOENT
	inside "curl -s 'http://host[1-400].invalid/'" >/dev/null
	(($(net_log | wc -l) < 150))
	assert_contains "$(net_log | tail -1)" "more connections, too many to list"
}

@test "the operator's proxy is used, and shows neither inside nor in the log" {
	export PADDOCK_FAULT=net.lookup=ENOENT NO_PROXY=.corp.invalid
	export http_proxy="http://ann:s%40cret@$HERE" HTTPS_PROXY="ann:s%40cret@$HERE"
	run -0 inside --allow='*.invalid' "env; curl -sS http://a.invalid/x; curl -sSp http://b.invalid/y
		curl -sSip http://locked.invalid; curl -sS http://wiki.corp.invalid"
	assert_contains "$output" $'served http://a.invalid/x\nserved /y'
	assert_contains "$output" "the operator's proxy wants a login"
	assert_contains "$output" "cannot reach wiki.corp.invalid:80"
	assert_equal "$(<"$SCRATCH/web/requests")" "GET http://a.invalid/x HTTP/1.1 Basic YW5uOnNAY3JldA==
CONNECT b.invalid:80 HTTP/1.1 Basic YW5uOnNAY3JldA==
GET /y HTTP/1.1 -
CONNECT locked.invalid:80 HTTP/1.1 Basic YW5uOnNAY3JldA=="
	for secret in s%40cret s@cret YW5u "$HERE" gateway =.corp; do
		refute_contains "$output$(paddock log)" "$secret"
	done
}

@test "oversized and malformed requests are answered, and reach nobody" {
	run -0 inside --allow="$HERE" "$GET -H \"X: \$(printf %070000d 0)\" $HERE
		$GET -H 'Content-Length: x' $HERE; curl -sS \$http_proxy"
	assert_contains "${lines[0]}" "longer than 64 KiB"
	assert_contains "${lines[1]}" "length of the body is unclear"
	assert_contains "${lines[2]}" "this is a proxy"
	nothing_was_served
}

@test "forward reaches the agent's server until it ends" {
	# The port is taken on the host, so another is chosen.
	start_agent dev python3 -u -m http.server --bind 127.0.0.1 "$PORT"
	await_output dev Serving
	run -0 paddock forward dev "$PORT"
	local address=$output
	[[ $address == 127.0.0.1:* && $address != "$HERE" ]]
	assert_equal "$(curl -sS "$address/README")" "$(<README)"
	assert_equal "$(paddock forward dev "$PORT")" "$address"
	paddock stop dev --force
	run -1 paddock forward dev "$PORT"
	assert_contains "$output" "cannot forward port $PORT of dev"
	run -2 paddock forward dev 70000
}

@test "connections beyond the cap wait their turn" {
	run -0 inside --allow="$HERE" "python3 -c '
import os, select, socket
proxy = (\"127.0.0.1\", int(os.environ[\"http_proxy\"].rsplit(\":\", 1)[1]))
idle = [socket.create_connection(proxy) for _ in range(256)]
late = socket.create_connection(proxy)
late.sendall(b\"GET http://$HERE/late HTTP/1.1\\r\\n\\r\\n\")
print(len(select.select([late], [], [], 0.3)[0]))
idle.pop().close()
print(late.makefile().read().splitlines()[-1])'"
	assert_equal "$output" $'0\nserved /late'
}

@test "a quit with a download and a question open is quiet" {
	open_console 100 24
	start_agent reader --allow="$HERE" sh -c "$GET -N $HERE/stream"
	start_agent asker sh -c "$GET $HERE"
	await_output reader first
	await asks asker "$HERE"
	paddock quit >/dev/null 2>"$SCRATCH/errors"
	assert_equal "$(<"$SCRATCH/errors")" ""
	assert_equal "$(log_events '.level == "error" or .level == "warning"')" ""
	assert_equal "$(agent_field asker state)" interrupted
}

@test "a bad rule or mode is refused before anything starts" {
	run -2 paddock run --allow https://example.invalid/x -- true
	assert_contains "$output" "without a scheme"
	run -2 paddock run --net lsted -- true
	assert_contains "$output" listed
	assert_equal "$(paddock ls --json | jq length)" 0
}
