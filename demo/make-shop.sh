#!/bin/sh
# Makes the demo's repository in the current directory: a small shop with one failing test.
# The script that the agents follow comes on stdin.
set -eu

cat >scripted-agent
cat >cart.sh <<'EOF'
# Prices are in cents.

# total PRICE...
total() {
	sum=0
	for price; do
		sum=$((sum + price))
	done
	echo "$sum"
}

# discount CENTS PERCENT
discount() {
	echo $(($1 - $2))
}
EOF
cat >money.sh <<'EOF'
# show CENTS
show() {
	printf '%d.%02d\n' $(($1 / 100)) $(($1 % 100))
}
EOF
cat >test.sh <<'EOF'
#!/bin/sh
# Runs the tests whose names match $1, or all of them.
. ./cart.sh
. ./money.sh
only=${1:-} passed=0 failed=0

expect() {
	case $1 in *"$only"*) ;; *) return ;; esac
	if [ "$2" = "$3" ]; then
		passed=$((passed + 1))
		echo "ok    $1"
	else
		failed=$((failed + 1))
		echo "FAIL  $1: expected $3, got $2"
	fi
}

expect 'total of three items' "$(total 250 1200 99)" 1549
expect 'total of an empty cart' "$(total)" 0
expect 'discount of 10 percent' "$(discount 2000 10)" 1800
expect 'show a price' "$(show 1549)" 15.49

echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
EOF
cat >README.md <<'EOF'
# shop

A shopping cart, made for paddock's demo.
EOF
chmod +x test.sh scripted-agent

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
git -c init.defaultBranch=main init -q
git add -A
git -c user.name=demo -c user.email=demo@example.org commit -qm 'Open the shop'
