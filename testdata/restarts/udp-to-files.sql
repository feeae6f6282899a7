-- Archives each datagram.
COPY (SELECT line FROM listen('udp://${address}', format => 'raw')) TO '${folder}' (format 'raw', roll_interval '10ms');
