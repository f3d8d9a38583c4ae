# A box's system, on the image that its project names. The gate, the warden and the jobs keep walledbox's own image.
ARG BASE
FROM ${BASE}
USER root
ENTRYPOINT []
HEALTHCHECK NONE
ARG PACKAGES
COPY *.sh /usr/local/lib/walledbox/
RUN sh /usr/local/lib/walledbox/furnish.sh $PACKAGES
