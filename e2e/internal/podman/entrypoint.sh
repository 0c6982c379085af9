#!/bin/bash
# The part of the stock mysql image's documented contract that the scenarios use:
# arguments for the server, MYSQL_ROOT_PASSWORD, MYSQL_ROOT_HOST, and .sql and .sh
# files in /docker-entrypoint-initdb.d. It loads no time zones.
set -eu -o pipefail
shopt -s nullglob
data=/var/lib/mysql

[[ $1 != -* ]] || set -- mysqld "$@"
[[ $1 == mysqld ]] || exec "$@"

if [[ $(id -u) == 0 ]]; then
	chown -R mysql:mysql $data
	exec setpriv --reuid mysql --regid mysql --clear-groups "$0" "$@"
fi
[[ ! -d $data/mysql ]] || exec "$@"

if [[ -z ${MYSQL_ROOT_PASSWORD:-} ]]; then
	echo "[ERROR] [Entrypoint]: a new database needs MYSQL_ROOT_PASSWORD" >&2
	exit 1
fi
"$@" --initialize-insecure

# Until the scripts have run, the server takes no connection from outside.
"$@" --skip-networking &
server=$!
until mysql -uroot -e 'DO 0' 2>/dev/null; do
	kill -0 $server
	sleep 0.1
done

password=${MYSQL_ROOT_PASSWORD//\\/\\\\}
password=${password//\'/\'\'}
mysql -uroot <<SQL
SET sql_log_bin = OFF;
CREATE USER root@'${MYSQL_ROOT_HOST:-%}' IDENTIFIED BY '$password';
GRANT ALL ON *.* TO root@'${MYSQL_ROOT_HOST:-%}' WITH GRANT OPTION;
ALTER USER root@localhost IDENTIFIED BY '$password';
SQL

for script in /docker-entrypoint-initdb.d/*; do
	case $script in
	*.sql) MYSQL_PWD=$MYSQL_ROOT_PASSWORD mysql -uroot <"$script" ;;
	*.sh) source "$script" ;;
	esac
done

kill $server
wait $server
exec "$@"
