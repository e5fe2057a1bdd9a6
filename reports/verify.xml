<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="3" errors="0" time="0.350">
  <testsuite name="scorepipe.scrabble" tests="3" failures="3" errors="0" time="0.350" skipped="0">
    <properties>
      <property name="rows" value="1000" />
      <property name="scored" value="969" />
      <property name="refused" value="31" />
      <property name="total" value="45173" />
      <property name="compared" value="1000" />
      <property name="differences" value="434" />
      <property name="explained" value="434" />
      <property name="unexplained" value="0" />
    </properties>
    <testcase classname="scorepipe.scrabble" name="all rows" time="0.350">
      <failure message="434 of 1,000 cases differ from the rules; 2 faults explain every difference.">434 of 1,000 cases differ from the rules; 2 faults explain every difference.
Verdicts
verdict: match, rows: 566
verdict: wrong_value, rows: 434

Differences
line: 10, word: J, word_multiplier: 1, verdict: wrong_value, expected_score: 8, actual_score: 1
line: 36, word: j, word_multiplier: 1, verdict: wrong_value, expected_score: 8, actual_score: 1
line: 53, word: CJ, word_multiplier: 1, verdict: wrong_value, expected_score: 11, actual_score: 4
line: 58, word: HOVCJQX, word_multiplier: 1, verdict: wrong_value, expected_score: 38, actual_score: 31
line: 60, word: JQXELSZGN, word_multiplier: 1, verdict: wrong_value, expected_score: 42, actual_score: 35
line: 63, word: MTAHOVCJQXEL, word_multiplier: 1, verdict: wrong_value, expected_score: 45, actual_score: 38
line: 65, word: OVCJQXELSZGNUB, word_multiplier: 1, verdict: wrong_value, expected_score: 54, actual_score: 47
line: 66, word: PWDKRYFMTAHOVCJ, word_multiplier: 1, verdict: wrong_value, expected_score: 48, actual_score: 41
line: 68, word: UBIPWDKRYFMTAHOVCJQX, word_multiplier: 1, verdict: wrong_value, expected_score: 71, actual_score: 64
line: 69, word: AHOVCJQXELSZGNUBIPWDKRYFMT, word_multiplier: 1, verdict: wrong_value, expected_score: 87, actual_score: 80
line: 70, word: OVCJQXELSZGNUBIPWDKRYFMTAHOVCJQXELSZGNUB, word_multiplier: 1, verdict: wrong_value, expected_score: 141, actual_score: 127
line: 71, word: WDKRYFMTAHOVCJQXELSZGNUBIPWDKRYFMTAHOVCJQXELSZGNUBIPWDKRYFM…, word_multiplier: 1, verdict: wrong_value, expected_score: 340, actual_score: 312
line: 72, word: ABCDEFGHIJKLMNOPQRSTUVWXYZ, word_multiplier: 1, verdict: wrong_value, expected_score: 87, actual_score: 80
line: 86, word: BY, letter_multipliers: 0:2, word_multiplier: 2, verdict: wrong_value, expected_score: 20, actual_score: 17
line: 87, word: BY, letter_multipliers: 0:2, word_multiplier: 3, verdict: wrong_value, expected_score: 30, actual_score: 24
line: 89, word: BY, letter_multipliers: 1:2, word_multiplier: 2, verdict: wrong_value, expected_score: 22, actual_score: 18
line: 90, word: BY, letter_multipliers: 1:2, word_multiplier: 3, verdict: wrong_value, expected_score: 33, actual_score: 25
line: 93, word: BY, letter_multipliers: 0:3, word_multiplier: 2, verdict: wrong_value, expected_score: 26, actual_score: 20
line: 94, word: BY, letter_multipliers: 0:3, word_multiplier: 3, verdict: wrong_value, expected_score: 39, actual_score: 27
line: 96, word: BY, letter_multipliers: 1:3, word_multiplier: 2, verdict: wrong_value, expected_score: 30, actual_score: 22
Showing 20 of 434; --mismatches PATH writes them all.</failure>
    </testcase>
    <testcase classname="scorepipe.scrabble" name="1: word_premium_first" time="0.000">
      <failure message="Your program applies the word premium before the letter premiums, so it misses their bonus">Your program applies the word premium before the letter premiums, so it misses their bonus
Explains 275 rows. A test to paste:
{"case_id": 1, "word": "N", "letter_multipliers": "0:2", "word_multiplier": 3, "expected": 6, "actual": 4}</failure>
    </testcase>
    <testcase classname="scorepipe.scrabble" name="2: letter_value" time="0.000">
      <failure message="J is worth 1 in your program and should be 8">J is worth 1 in your program and should be 8
Explains 226 rows. A test to paste:
{"case_id": 1, "word": "J", "letter_multipliers": "", "word_multiplier": 1, "expected": 8, "actual": 1}</failure>
    </testcase>
  </testsuite>
</testsuites>
