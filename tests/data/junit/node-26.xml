<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="page" time="0.002152" classname="test" file="/ci/shop/nod/test/[id]/page.test.js"/>
	<testcase name="test/broken.test.js" time="0.143081" classname="test" file="/ci/shop/nod/test/broken.test.js" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.008231" disabled="0" errors="0" tests="7" failures="1" skipped="2" timestamp="2026-12-29T13:39:29.200Z" hostname="vm">
		<testcase name="adds" time="0.001398" classname="cart" file="/ci/shop/nod/test/cart.test.js"/>
		<testcase name="adds twice" time="0.000187" classname="cart" file="/ci/shop/nod/test/cart.test.js"/>
		<testcase name="costs $5 (net) [a|b] + 1.5?" time="0.000406" classname="cart" file="/ci/shop/nod/test/cart.test.js" failure="got 1200, want 1250">
			<failure type="testCodeFailure" message="got 1200, want 1250">
[Error [ERR_TEST_FAILURE]: got 1200, want 1250] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: got 1200, want 1250
      at TestContext.&lt;anonymous> (/ci/shop/nod/test/cart.test.js:5:53)
}
			</failure>
		</testcase>
		<testsuite name="empty" time="0.000530" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T13:39:29.204Z" hostname="vm">
			<testcase name="adds" time="0.000182" classname="cart.empty" file="/ci/shop/nod/test/cart.test.js"/>
		</testsuite>
		<testcase name="a > b" time="0.002477" classname="cart" file="/ci/shop/nod/test/cart.test.js"/>
		<testcase name="rounds" time="0.000213" classname="cart" file="/ci/shop/nod/test/cart.test.js">
			<skipped type="todo" message="true"/>
		</testcase>
		<testcase name="later" time="0.000172" classname="cart" file="/ci/shop/nod/test/cart.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testsuite name="login" time="0.000411" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T13:39:29.209Z" hostname="vm">
		<testcase name="adds" time="0.000207" classname="login" file="/ci/shop/nod/test/cart.test.js"/>
	</testsuite>
	<testcase name="says &quot;hi&quot; &amp; &lt;b>" time="0.000242" classname="test" file="/ci/shop/nod/test/cart.test.js"/>
	<testcase name="-1 is it's own" time="0.000265" classname="test" file="/ci/shop/nod/test/cart.test.js"/>
	<testcase name="adds" time="0.000115" classname="test" file="/ci/shop/nod/test/cart.test.js"/>
	<testcase name="unfinished" time="0.000146" classname="test" file="/ci/shop/nod/test/cart.test.js" failure="not yet">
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
	<!-- duration_ms 603.94789 -->
</testsuites>
