"""A camera on loopback that can stall, die and return."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import cv2

# A 720p picture then takes about 65 KB.
QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 80)


class MjpegServer:
    def __init__(self, images, fps=20):
        self.pictures = cycle([cv2.imencode(".jpg", one, QUALITY)[1].tobytes() for one in images])
        self.fps, self.stalled, self.port, self.server = fps, False, 0, None

    def start(self):
        camera = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                while camera.server is self.server:
                    time.sleep(1 / camera.fps)
                    if camera.stalled:
                        continue
                    picture = next(camera.pictures)
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    try:
                        self.wfile.write(head % len(picture) + picture + b"\r\n")
                    except OSError:
                        return

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self.server.server_address[1]
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        server, self.server = self.server, None
        if server:
            server.shutdown()
            server.server_close()

    @property
    def address(self):
        return f"http://driver:hunter2@127.0.0.1:{self.port}/video?token=hunter2"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
