"""What one turn meets must not harm the next, in a process that takes many."""

import base64
import threading

from harness import HUNG_S, call, refuse, say
from python_project import PythonTest
from serving import ServeTest, chat
from wire import WireTest

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(20))


class Lessons(ServeTest):
    def test_a_long_prompt_shortens_only_its_own_replies(self):
        too_long = "input length and `max_tokens` exceed context limit: 199000 + 32000 > 200000"
        self.serve(refuse(400, too_long), call("get_working_folder"), say("Ok."))
        self.start_server("--max-tokens", "32000", "--tools", "get_working_folder")
        self.assertEqual([self.post(chat()).content for _ in range(2)], ["Ok.", "Ok."])
        limits = [request.json["max_tokens"] for request in self.requests]
        self.assertEqual(limits, [32000, 4096, 4096, 32000])

    def test_a_bad_image_hides_no_later_one(self):
        self.serve(say("A dot."), refuse(400, "Could not process image"), say("Ok."))
        self.start_server()
        url = "data:image/png;base64," + base64.b64encode(PNG).decode()
        image = [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": url}}]
        for message in image, "Go on.", "Look again.":
            self.assertEqual(self.post(chat(message), headers={"X-Crew-Session": "s"}).status, 200)
        shown = [url in request.text for request in self.requests]
        self.assertEqual(shown, [True, True, False, True])


class Abandoned(ServeTest, WireTest):
    def test_the_route_is_told_to_stop(self):
        """It would go on writing, and charging, for as long as the connection stayed open."""
        hung_up = threading.Event()

        def stall(peer):
            peer.answer(b'HTTP/1.1 200 OK\r\n\r\ndata: {"choices":[{"delta":{"content":"A"}}]}\n\n')
            peer.input.read()
            hung_up.set()

        route = self.server(stall)
        self.start_server("--base-url", route.url, "--model", "m")
        client = self.send(chat(stream=True))
        response = client.getresponse()
        self.assertTrue(any(b'"A"' in line for line in response))
        response.close()
        client.close()
        self.assertTrue(hung_up.wait(HUNG_S))


class StatusLine(PythonTest):
    def test_it_outlives_the_route_of_the_latest_request(self):
        asked, gate = threading.Event(), threading.Event()
        self.addCleanup(gate.set)

        def reply(request):
            if request.json["model"] == "slow":
                asked.set()
                gate.wait(HUNG_S)
            return say("Ok.")

        self.serve(reply)
        self.script("""
            import os, threading, time
            slow = threading.Thread(target=LLM("openai/slow").call, args=["Go."])
            slow.start()
            while not os.path.exists("asked"): time.sleep(0.01)
            LLM("openai/quick").call("Go." * 100_000)
            print("answered")
            slow.join()
        """)
        console = self.console("run", "main.py")
        console.until(asked.is_set, "the first request")
        self.write("asked", "")
        console.expect("answered")
        console.expect("waiting for quick")
        gate.set()
        console.finish()
