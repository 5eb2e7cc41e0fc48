#!/usr/bin/env python3
"""`python eval/many_to_one.py PREDICTED GOLD...` is `mitags eval` as a script."""

from mitags.cli.evaluate import evaluate

if __name__ == "__main__":
    evaluate()
