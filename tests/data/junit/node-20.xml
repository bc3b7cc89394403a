<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="page" time="0.001677" classname="test"/>
	<testcase name="/ci/shop/nod/test/broken.test.js" time="0.114994" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.004333" disabled="0" errors="0" tests="7" failures="1" skipped="2" hostname="vm">
		<testcase name="adds" time="0.001187" classname="test"/>
		<testcase name="adds twice" time="0.000229" classname="test"/>
		<testcase name="costs $5 (net) [a|b] + 1.5?" time="0.000316" classname="test" failure="got 1200, want 1250">
			<failure type="testCodeFailure" message="got 1200, want 1250">
[Error [ERR_TEST_FAILURE]: got 1200, want 1250] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: got 1200, want 1250
      at TestContext.&lt;anonymous> (/ci/shop/nod/test/cart.test.js:5:53)
}
			</failure>
		</testcase>
		<testsuite name="empty" time="0.000311" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
			<testcase name="adds" time="0.000162" classname="test"/>
		</testsuite>
		<testcase name="a > b" time="0.000125" classname="test"/>
		<testcase name="rounds" time="0.000202" classname="test">
			<skipped type="todo" message="true"/>
		</testcase>
		<testcase name="later" time="0.000101" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testsuite name="login" time="0.001946" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="adds" time="0.000353" classname="test"/>
	</testsuite>
	<testcase name="says &amp;quot;hi&amp;quot; &amp; &lt;b>" time="0.000148" classname="test"/>
	<testcase name="-1 is it's own" time="0.000156" classname="test"/>
	<testcase name="adds" time="0.000294" classname="test"/>
	<testcase name="unfinished" time="0.000160" classname="test" failure="not yet">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="not yet">
[Error [ERR_TEST_FAILURE]: not yet] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: not yet
      at TestContext.&lt;anonymous> (/ci/shop/nod/test/cart.test.js:14:48)
}
		</failure>
	</testcase>
	<!-- tests 14 -->
	<!-- suites 3 -->
	<!-- pass 9 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 2 -->
	<!-- duration_ms 430.522521 -->
</testsuites>
