// A pattern at the sending end of a message.
PATTERN unread(Message m) AT m.send {
    CONDITION: m.tag == 7;
    VALUE:     m.posted - m.send.enter;
    CAUSE:     m.recv;
}
