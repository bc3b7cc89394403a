<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="10" failures="1" errors="1" time="0.642">
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-29T13:35:26" time="0.408" tests="9">
    <testcase classname="cart adds" name="cart adds" time="0.001" file="src/cart.test.js">
    </testcase>
    <testcase classname="cart adds twice" name="cart adds twice" time="0" file="src/cart.test.js">
    </testcase>
    <testcase classname="cart costs $5 (net) [a|b] + 1.5?" name="cart costs $5 (net) [a|b] + 1.5?" time="0" file="src/cart.test.js">
      <failure>Error: got 1200, want 1250
    at Object.&lt;anonymous&gt; (/ci/shop/web/src/cart.test.js:4:53)
    at new Promise (&lt;anonymous&gt;)
    at runTest (/ci/shop/node_modules/jest-runner/build/runTest.js:444:34)</failure>
    </testcase>
    <testcase classname="cart empty adds" name="cart empty adds" time="0" file="src/cart.test.js">
    </testcase>
    <testcase classname="cart a &gt; b" name="cart a &gt; b" time="0.001" file="src/cart.test.js">
    </testcase>
    <testcase classname="cart rounds" name="cart rounds" time="0" file="src/cart.test.js">
    </testcase>
    <testcase classname="cart later" name="cart later" time="0" file="src/cart.test.js">
      <skipped/>
    </testcase>
    <testcase classname="login adds" name="login adds" time="0.003" file="src/cart.test.js">
    </testcase>
    <testcase classname=" -1 is it&apos;s own" name=" -1 is it&apos;s own" time="0.001" file="src/cart.test.js">
    </testcase>
    <testcase classname=" adds" name=" adds" time="0" file="src/cart.test.js">
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-29T13:35:26" time="0.073" tests="1">
    <testcase classname=" page" name=" page" time="0" file="src/[id]/page.test.js">
    </testcase>
  </testsuite>
  <testsuite name="src/broken.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="src/broken.test.js" time="0" file="src/broken.test.js">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./money&apos; from &apos;src/broken.test.js&apos;

    &gt; 1 | require(&quot;./money&quot;); test(&quot;loads&quot;, () =&gt; {});
        |                   ^
      2 |
      at Object.&lt;anonymous&gt; (src/broken.test.js:1:19)
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="src/broken.test.js" time="0" file="src/broken.test.js">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/ci/shop/web/src/broken.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./money&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./money&apos; from &apos;src/broken.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>