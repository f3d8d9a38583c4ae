# The one image: the box, the gate, the door, the warden and the jobs all start from it.
# walledbox tags the base itself, after pulling Debian 13 or bootstrapping it from Debian's packages.
ARG BASE
FROM ${BASE}

ENV LANG=C.UTF-8 \
    PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

COPY install-packages.sh /usr/local/lib/walledbox/
RUN sh /usr/local/lib/walledbox/install-packages.sh \
    bash-completion build-essential ca-certificates catatonit curl file git git-lfs iproute2 jq less nano \
    ncurses-term nftables nodejs npm patchelf procps python3 python3-venv restic ripgrep runit socat sudo tmux \
    unzip wget xz-utils

COPY *.sh /usr/local/lib/walledbox/
RUN cd /usr/local/lib/walledbox && sh copy-runtime.sh && sh lay-out.sh

# The owner's own packages, from box.toml.
ARG PACKAGES
RUN [ -z "$PACKAGES" ] || sh /usr/local/lib/walledbox/install-packages.sh $PACKAGES
