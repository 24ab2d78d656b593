#!/bin/sh
# Makes a broker user who can reach Inkling's API and its own events, and none of the internal queues.
# Usage: add-caller.sh NAME PASSWORD [VHOST], where NAME is also the Inkling account. Run it where rabbitmqctl works.
set -eu
literal() { printf %s "$1" | sed 's/\./\\./g'; }
prefix=$(literal "${INKLING_QUEUE_PREFIX:-inkling}")
rabbitmqctl add_user "$1" "$2"
rabbitmqctl set_permissions -p "${3:-/}" "$1" '^$' "^$prefix\\.api\$" \
  "^($prefix\\.events\\.$(literal "$1")|amq\\.rabbitmq\\.reply-to.*)\$"
