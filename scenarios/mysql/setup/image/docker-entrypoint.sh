#!/bin/bash
# Starts mysqld in the stages of the stock image's entrypoint, of which none is undone if a later one is killed.
set -eu
shopt -s nullglob

export MYSQL_HOME=/tmp
cat >/tmp/my.cnf <<END
[mysqld]
datadir=/var/lib/mysql
socket=/tmp/mysqld.sock
pid-file=/tmp/mysqld.pid
secure-file-priv=NULL
loose-mysqlx=OFF
innodb-redo-log-capacity=8M
!includedir /etc/mysql/conf.d/
END
set -- mysqld "$@"
data=/var/lib/mysql
for option; do
	[[ $option != --datadir=* ]] || data=${option#*=}
done
[[ ! -d $data/mysql ]] || exec "$@"

echo "Initializing database files"
"$@" --initialize-insecure

# The stock entrypoint leaves such a link, which dangles in the next container.
ln -s /tmp/mysqld.sock "$data/mysql.sock"
echo "Starting temporary server"
cat - /docker-entrypoint-initdb.d/*.sql >/tmp/first.sql <<END
SET sql_log_bin = OFF;
CREATE USER root@'%' IDENTIFIED BY '$MYSQL_ROOT_PASSWORD';
GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;
ALTER USER root@localhost IDENTIFIED BY '$MYSQL_ROOT_PASSWORD';
END
"$@" --skip-networking --init-file=/tmp/first.sql --daemonize --log-error=/tmp/first.log

echo "Stopping temporary server"
kill "$(</tmp/mysqld.pid)"
while [[ -e /tmp/mysqld.pid ]]; do sleep 0.1; done
exec "$@"
