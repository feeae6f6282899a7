-- Prints the errors among the syslog messages that come over UDP.
SELECT _sender AS sender, app, message
FROM listen('udp://${address}', format => 'syslog')
WHERE severity <= 3;
