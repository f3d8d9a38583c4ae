# Prints each datagram sent to /dev/log as a line. Perl is in every Debian, and is far smaller than Node.
use Socket; $| = 1; unlink "/dev/log";
socket(S, AF_UNIX, SOCK_DGRAM, 0) && bind(S, pack_sockaddr_un("/dev/log")) && chmod(0666, "/dev/log") or die "/dev/log: $!";
while (defined recv(S, $_, 8192, 0)) { s/^<\d+>(\w{3} [ \d]\d [\d:]{8} )?//; s/[\0\n]+$//; print "$_\n" }
