#!/bin/sh
ask() { redis-cli -e -h "$SEATRIAL_HOST" -p "$SEATRIAL_PORT" "$@"; }
while read -r verb row; do
  if [ "$verb" = write ]; then
    ask ZADD "$SEATRIAL_TABLE" "$row" "$row" > /dev/null && echo ok "$row" || echo unknown "$row"
  else
    rows=$(ask ZRANGEBYSCORE "$SEATRIAL_TABLE" "$row" +inf) && echo rows $rows || echo error
  fi
done
