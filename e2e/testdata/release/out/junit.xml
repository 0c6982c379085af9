<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="seatrial" tests="4" failures="1" errors="0" time="51.775">
  <testsuite name="scenarios/examples/lifecycle.yaml" tests="3" failures="0" errors="0" time="43.759" timestamp="2026-12-27T13:26:00">
    <testcase name="lifecycle (baseline 1)" classname="scenarios/examples/lifecycle.yaml" file="scenarios/examples/lifecycle.yaml" time="14.097"></testcase>
    <testcase name="lifecycle (baseline 2)" classname="scenarios/examples/lifecycle.yaml" file="scenarios/examples/lifecycle.yaml" time="14.571"></testcase>
    <testcase name="lifecycle (baseline 3)" classname="scenarios/examples/lifecycle.yaml" file="scenarios/examples/lifecycle.yaml" time="15.090"></testcase>
  </testsuite>
  <testsuite name="exploration" tests="1" failures="1" errors="0" time="8.016" timestamp="2026-12-27T13:26:19">
    <testcase name="lose-reply on create secrets a-key-*, at apply widget/a (line 6)" classname="exploration" file="out/findings/lifecycle-lose-reply-create-secrets-a-key.yaml" time="8.016">
      <failure message="secret/a-key-*: want 1, got 2">  secret/a-key-*: want 1, got 2&#xA;    line 6: apply widget/a&#xA;      operator: update widgets a&#xA;    &gt; operator: create secrets a-key-x2zb9: done, but the reply is lost&#xA;      operator: create secrets a-key-pqxss&#xA;      operator: update widgets/status a (3 times)&#xA;      operator: create configmaps a-config&#xA;      operator: create configmaps a-data&#xA;      operator: create statefulsets a&#xA;    compared with the runs without a fault:&#xA;      secret/a-key-*: want 1, got 2&#xA;  replay:   seatrial run out/findings/lifecycle-lose-reply-create-secrets-a-key.yaml&#xA;  timeline: out/index.html#lifecycle-lose-reply-create-secrets-a-key&#xA;</failure>
    </testcase>
  </testsuite>
</testsuites>
