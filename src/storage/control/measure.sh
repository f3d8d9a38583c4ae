#!/bin/bash
# Prints the disk's free blocks and their size, then the largest paths under /measured and in each argument.
stat -f -c '%a %S' /measured/tmp / | sort -n | sed -n 1p
for folder in /measured/* "$@"; do
  # du ends with 1 when a file goes while it counts. Any other failure would make the box look small.
  { timeout 1800 du -0ax -B1 -d5 -t1M "$folder" 2>/dev/null || [ $? = 1 ]; } | sort -zrn | sed -zn 1,50p
done
