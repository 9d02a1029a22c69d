"""Stands in for sshd and ssh, over a local socket.

remote_shell.py SOCKET                              serves
remote_shell.py SOCKET [OPTION]... HOST COMMAND...  has the server run the command
"""

import getopt
import os
import socket
import subprocess
import sys

with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line:
    if len(sys.argv) > 2:
        line.connect(sys.argv[1])
        words = getopt.getopt(sys.argv[2:], "xo:")[1][1:]
        socket.send_fds(line, [" ".join(words or ["sh"]).encode()], [0, 1, 2])
        sys.exit(line.recv(1)[0])
    line.bind(sys.argv[1])
    line.listen()
    print("listening", flush=True)
    while True:
        with line.accept()[0] as client:
            command, files, _, _ = socket.recv_fds(client, 1 << 16, 3)
            if os.fork() == 0:
                ended = subprocess.run(command, shell=True, stdin=files[0], stdout=files[1],
                                       stderr=files[2])
                client.send(bytes([ended.returncode % 256]))
                os._exit(0)
            for file in files:
                os.close(file)
