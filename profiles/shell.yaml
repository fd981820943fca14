# An interactive shell. A prompt is run as a command line instead.
command: [sh, -c, 'if [ $# = 0 ]; then exec "$SHELL"; else exec "$SHELL" -c "$1"; fi', sh, "{prompt}"]
