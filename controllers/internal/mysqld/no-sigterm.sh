# On SIGTERM, a primary whose replicas have gone reports success for every commit that waits for them.
# The operator shuts down each server that it can reach, in a safe order. Any other has to crash instead.
if [[ $0 == *entrypoint* && -z ${SEATRIAL_GUARDED:-} ]]; then
	SEATRIAL_GUARDED=1 "$0" "$@" &
	trap 'kill -KILL $!; exit 137' TERM INT QUIT
	wait $!
	exit
fi

