"""Runs each file of test/cases as a test."""

import json

from harness import ROOT, CrewTest

KEYS = {"about", "message", "api", "options", "replies", "expect"}
EXPECT_KEYS = {"ok", "result", "error", "error_has", "requests", "sent"}
SENT_KEYS = {"request", "has", "lacks", "max_bytes"}


class Cases(CrewTest):
    def run_case(self, case):
        expect = case["expect"]
        # A misspelt key would check nothing.
        self.assertLessEqual(set(case), KEYS)
        self.assertLessEqual(set(expect), EXPECT_KEYS)
        self.serve(*case["replies"], api=case.get("api", "openai"))
        outcome = self.crew(*case.get("options", []), "", case["message"])
        envelope = outcome.envelope
        self.assertEqual(
            (outcome.status == 0, envelope["is_error"]), (expect["ok"], not expect["ok"]), outcome
        )
        self.assertEqual(envelope["result"], expect.get("result", envelope["result"]))
        self.assertEqual(envelope.get("error"), expect.get("error", envelope.get("error")), outcome)
        self.assertIn(expect.get("error_has", ""), envelope["result"])
        self.assertEqual(len(self.requests), expect.get("requests", len(self.requests)))
        for sent in expect.get("sent", []):
            self.assertLessEqual(set(sent), SENT_KEYS)
            body = self.requests[sent["request"] - 1].text
            self.assertLessEqual(len(body), sent.get("max_bytes", len(body)))
            for words in sent.get("has", []):
                self.assertIn(words, body)
            for words in sent.get("lacks", []):
                self.assertNotIn(words, body)


def add(path):
    def test(self):
        self.run_case(json.loads(path.read_text()))

    setattr(Cases, "test_" + path.stem.replace("-", "_"), test)


for case_file in sorted((ROOT / "test/cases").glob("*.json")):
    add(case_file)
