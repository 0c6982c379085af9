# The entrypoint takes any data directory with mysql/ in it for a finished one, so a member that
# is killed during its first start would never get its accounts. Such a start is begun again.
# The script that makes the accounts ends by persisting a setting, which shows that it has run.
if [[ $0 == *entrypoint* ]]; then (
	set -e
	shopt -s nullglob
	cd /var/lib/mysql
	if [[ -e .first-start && ! -s mysqld-auto.cnf ]]; then
		echo "The first start did not finish. Its files go to .unfinished, and it begins again." >&2
		rm -rf .unfinished
		mkdir .unfinished
		for file in *; do
			[[ $file == lost+found ]] || mv -- "$file" .unfinished
		done
	elif [[ ! -d mysql ]]; then
		touch .first-start
		sync .first-start .
	fi
	# The mark goes as soon as it can, lest a later loss of that file be taken for a first start.
	if [[ -e .first-start ]]; then (
		until [[ -s mysqld-auto.cnf ]]; do sleep 1; done
		sync mysqld-auto.cnf
		rm .first-start
		sync .
	) & fi
); fi
